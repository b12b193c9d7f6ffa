//===- aclnn_permute.h - Stand-in -------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_PERMUTE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_PERMUTE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnPermute, const aclTensor *self,
                     const aclIntArray *dims, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_PERMUTE_H
