//===- aclnn_gelu_v2.h - Stand-in -------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_GELU_V2_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_GELU_V2_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnGeluV2, const aclTensor *x, int64_t approximate,
                     aclTensor *y);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_GELU_V2_H
