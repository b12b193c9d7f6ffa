//===- aclnn_add.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_ADD_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_ADD_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnAdd, const aclTensor *self, const aclTensor *other,
                     const aclScalar *alpha, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_ADD_H
