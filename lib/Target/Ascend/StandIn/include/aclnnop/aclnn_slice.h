//===- aclnn_slice.h - Stand-in ---------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_SLICE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_SLICE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnSlice, const aclTensor *self, int64_t dim,
                     int64_t start, int64_t end, int64_t step, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_SLICE_H
