//===- aclnn_index_copy.h - Stand-in ----------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_INDEX_COPY_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_INDEX_COPY_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnInplaceIndexCopy, aclTensor *selfRef, int64_t dim,
                     const aclTensor *index, const aclTensor *source);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_INDEX_COPY_H
