//===- aclnn_minimum.h - Stand-in -------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_MINIMUM_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_MINIMUM_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnMinimum, const aclTensor *self,
                     const aclTensor *other, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_MINIMUM_H
