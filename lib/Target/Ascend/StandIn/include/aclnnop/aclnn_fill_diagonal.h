//===- aclnn_fill_diagonal.h - Stand-in for CANN's --------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_FILL_DIAGONAL_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_FILL_DIAGONAL_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnInplaceFillDiagonalGetWorkspaceSize(aclTensor *selfRef,
                                                     const aclScalar *fillValue,
                                                     bool wrap,
                                                     uint64_t *workspaceSize,
                                                     aclOpExecutor **executor);
aclnnStatus aclnnInplaceFillDiagonal(void *workspace, uint64_t workspaceSize,
                                     aclOpExecutor *executor,
                                     aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_FILL_DIAGONAL_H
