//===- aclnn_flash_attention_score.h - Stand-in -----------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_FLASH_ATTENTION_SCORE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_FLASH_ATTENTION_SCORE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(
    aclnnFlashAttentionVarLenScore, const aclTensor *query,
    const aclTensor *key, const aclTensor *value,
    const aclTensor *realShiftOptional, const aclTensor *dropMaskOptional,
    const aclTensor *paddingMaskOptional, const aclTensor *attenMaskOptional,
    const aclIntArray *prefixOptional, const aclIntArray *actualSeqQLenOptional,
    const aclIntArray *actualSeqKvLenOptional, double scaleValue,
    double keepProb, int64_t preTokens, int64_t nextTokens, int64_t headNum,
    char *inputLayout, int64_t innerPrecise, int64_t sparseMode,
    const aclTensor *softmaxMaxOut, const aclTensor *softmaxSumOut,
    const aclTensor *softmaxOutOut, const aclTensor *attentionOutOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_FLASH_ATTENTION_SCORE_H
