//===- aclnn_flash_attention_score_grad.h - Stand-in ------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_FLASH_ATTENTION_SCORE_GRAD_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_FLASH_ATTENTION_SCORE_GRAD_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(
    aclnnFlashAttentionUnpaddingScoreGrad, const aclTensor *query,
    const aclTensor *keyIn, const aclTensor *value, const aclTensor *dy,
    const aclTensor *pseShiftOptional, const aclTensor *dropMaskOptional,
    const aclTensor *paddingMaskOptional, const aclTensor *attenMaskOptional,
    const aclTensor *softmaxMaxOptional, const aclTensor *softmaxSumOptional,
    const aclTensor *softmaxInOptional, const aclTensor *attentionInOptional,
    const aclIntArray *prefixOptional, const aclIntArray *actualSeqQLenOptional,
    const aclIntArray *actualSeqKvLenOptional, double scaleValue,
    double keepProb, int64_t preTokens, int64_t nextTokens, int64_t headNum,
    char *inputLayout, int64_t innerPrecise, int64_t sparseMode,
    const aclTensor *dqOut, const aclTensor *dkOut, const aclTensor *dvOut,
    const aclTensor *dpseOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_FLASH_ATTENTION_SCORE_GRAD_H
