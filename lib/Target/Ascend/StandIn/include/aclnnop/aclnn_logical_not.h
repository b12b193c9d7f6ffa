//===- aclnn_logical_not.h - Stand-in ---------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_LOGICAL_NOT_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_LOGICAL_NOT_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnLogicalNot, const aclTensor *self, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_LOGICAL_NOT_H
