//===- aclnn_scatter.h - Stand-in -------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_SCATTER_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_SCATTER_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnInplaceScatter, aclTensor *selfRef, int64_t dim,
                     const aclTensor *index, const aclTensor *src,
                     int64_t reduce);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_SCATTER_H
