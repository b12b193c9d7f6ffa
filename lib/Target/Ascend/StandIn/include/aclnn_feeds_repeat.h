//===- aclnn_feeds_repeat.h - Stand-in --------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNN_FEEDS_REPEAT_H
#define NSA_STAND_IN_ACLNN_FEEDS_REPEAT_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnFeedsRepeat, const aclTensor *feeds,
                     const aclTensor *feedsRepeatTimes, int64_t outputFeedsSize,
                     const aclTensor *out);

#endif // NSA_STAND_IN_ACLNN_FEEDS_REPEAT_H
