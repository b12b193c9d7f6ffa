//===- aclnn_repeat_interleave.h - Stand-in for CANN's ----------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_REPEAT_INTERLEAVE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_REPEAT_INTERLEAVE_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnRepeatInterleaveWithDimGetWorkspaceSize(
    const aclTensor *self, const aclTensor *repeats, int64_t dim,
    int64_t outputSize, aclTensor *out, uint64_t *workspaceSize,
    aclOpExecutor **executor);
aclnnStatus aclnnRepeatInterleaveWithDim(void *workspace,
                                         uint64_t workspaceSize,
                                         aclOpExecutor *executor,
                                         aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_REPEAT_INTERLEAVE_H
