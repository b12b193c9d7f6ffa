//===- aclnn_cast.h - Stand-in ----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_CAST_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_CAST_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnCast, const aclTensor *self, aclDataType dtype,
                     aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_CAST_H
