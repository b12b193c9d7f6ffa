//===- aclnn_masked_fill_scalar.h - Stand-in --------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_MASKED_FILL_SCALAR_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_MASKED_FILL_SCALAR_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnInplaceMaskedFillScalar, aclTensor *selfRef,
                     const aclTensor *mask, const aclScalar *value);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_MASKED_FILL_SCALAR_H
