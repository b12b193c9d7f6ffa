//===- aclnn_lt_tensor.h - Stand-in -----------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_LT_TENSOR_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_LT_TENSOR_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnLtTensor, const aclTensor *self,
                     const aclTensor *other, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_LT_TENSOR_H
