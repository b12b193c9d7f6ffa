//===- aclnn_topk.h - Stand-in ----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_TOPK_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_TOPK_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnTopk, const aclTensor *self, int64_t k, int64_t dim,
                     bool largest, bool sorted, aclTensor *valuesOut,
                     aclTensor *indicesOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_TOPK_H
