//===- aclnn_amax.h - Stand-in ----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_AMAX_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_AMAX_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnAmax, const aclTensor *self, const aclIntArray *dim,
                     bool keepDim, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_AMAX_H
