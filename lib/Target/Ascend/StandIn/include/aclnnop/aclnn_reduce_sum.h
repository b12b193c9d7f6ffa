//===- aclnn_reduce_sum.h - Stand-in ----------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_REDUCE_SUM_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_REDUCE_SUM_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnReduceSum, const aclTensor *self,
                     const aclIntArray *dims, bool keepDims, aclDataType dtype,
                     aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_REDUCE_SUM_H
