//===- aclnn_copy.h - Stand-in for CANN's -----------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_COPY_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_COPY_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor *selfRef,
                                             const aclTensor *src,
                                             uint64_t *workspaceSize,
                                             aclOpExecutor **executor);
aclnnStatus aclnnInplaceCopy(void *workspace, uint64_t workspaceSize,
                             aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_COPY_H
