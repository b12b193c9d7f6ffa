//===- aclnn_sort.h - Stand-in ----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_SORT_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_SORT_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnSort, const aclTensor *self, bool stable, int64_t dim,
                     bool descending, aclTensor *valuesOut,
                     aclTensor *indicesOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_SORT_H
