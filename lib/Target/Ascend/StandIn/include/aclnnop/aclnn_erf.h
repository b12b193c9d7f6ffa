//===- aclnn_erf.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_ERF_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_ERF_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnErf, const aclTensor *self, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_ERF_H
