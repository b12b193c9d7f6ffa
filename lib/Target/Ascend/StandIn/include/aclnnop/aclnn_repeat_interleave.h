//===- aclnn_repeat_interleave.h - Stand-in ---------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_REPEAT_INTERLEAVE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_REPEAT_INTERLEAVE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnRepeatInterleaveWithDim, const aclTensor *self,
                     const aclTensor *repeats, int64_t dim, int64_t outputSize,
                     aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_REPEAT_INTERLEAVE_H
