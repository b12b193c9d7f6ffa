//===- aclnn_nsa_selected_attention.h - Stand-in ----------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaSelectedAttention, const aclTensor *query,
                     const aclTensor *key, const aclTensor *value,
                     const aclTensor *topkIndices,
                     const aclTensor *attenMaskOptional,
                     const aclIntArray *actualSeqQLenOptional,
                     const aclIntArray *actualSeqKvLenOptional,
                     double scaleValue, int64_t headNum, char *inputLayout,
                     int64_t sparseMode, int64_t selectedBlockSize,
                     int64_t selectedBlockCount, const aclTensor *softmaxMaxOut,
                     const aclTensor *softmaxSumOut,
                     const aclTensor *attentionOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_H
