//===- aclnn_cos.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_COS_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_COS_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnCos, const aclTensor *self, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_COS_H
