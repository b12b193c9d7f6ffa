//===- aclnn_feeds_repeat.h - Stand-in for CANN's ---------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNN_FEEDS_REPEAT_H
#define NSA_STAND_IN_ACLNN_FEEDS_REPEAT_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnFeedsRepeatGetWorkspaceSize(const aclTensor *feeds,
                                             const aclTensor *feedsRepeatTimes,
                                             int64_t outputFeedsSize,
                                             const aclTensor *out,
                                             uint64_t *workspaceSize,
                                             aclOpExecutor **executor);
aclnnStatus aclnnFeedsRepeat(void *workspace, uint64_t workspaceSize,
                             aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNN_FEEDS_REPEAT_H
