//===- aclnn_mul.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_MUL_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_MUL_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnMul, const aclTensor *self, const aclTensor *other,
                     aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_MUL_H
