//===- aclnn_nsa_selected_attention_grad.h - Stand-in -----------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_GRAD_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_GRAD_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaSelectedAttentionGrad, const aclTensor *query,
                     const aclTensor *key, const aclTensor *value,
                     const aclTensor *attentionOut,
                     const aclTensor *attentionOutGrad,
                     const aclTensor *softmaxMax, const aclTensor *softmaxSum,
                     const aclTensor *topkIndices,
                     const aclIntArray *actualSeqQLenOptional,
                     const aclIntArray *actualSeqKvLenOptional,
                     const aclTensor *attenMaskOptional, double scaleValue,
                     int64_t selectedBlockSize, int64_t selectedBlockCount,
                     int64_t headNum, char *inputLayout, int64_t sparseMode,
                     const aclTensor *dqOut, const aclTensor *dkOut,
                     const aclTensor *dvOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_GRAD_H
