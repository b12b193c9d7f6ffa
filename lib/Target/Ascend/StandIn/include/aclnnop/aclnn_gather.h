//===- aclnn_gather.h - Stand-in --------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_GATHER_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_GATHER_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnGather, const aclTensor *self, int64_t dim,
                     const aclTensor *index, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_GATHER_H
