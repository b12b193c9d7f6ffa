//===- aclnn_abs.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_ABS_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_ABS_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnAbs, const aclTensor *self, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_ABS_H
