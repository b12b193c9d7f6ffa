//===- aclnn_fill_scalar.h - Stand-in ---------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_FILL_SCALAR_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_FILL_SCALAR_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnInplaceFillScalar, aclTensor *selfRef,
                     const aclScalar *value);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_FILL_SCALAR_H
