//===- aclnn_gelu_backward_v2.h - Stand-in for CANN's -----------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_GELU_BACKWARD_V2_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_GELU_BACKWARD_V2_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnGeluBackwardV2GetWorkspaceSize(
    const aclTensor *gradOutput, const aclTensor *self, char *approximate,
    aclTensor *gradInput, uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnGeluBackwardV2(void *workspace, uint64_t workspaceSize,
                                aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_GELU_BACKWARD_V2_H
