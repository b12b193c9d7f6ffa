//===- aclnn_sin.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_SIN_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_SIN_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnSin, const aclTensor *self, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_SIN_H
