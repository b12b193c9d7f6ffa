//===- aclnn_nsa_compress_attention.h - Stand-in ----------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_ATTENTION_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_ATTENTION_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(
    aclnnNsaCompressAttention, const aclTensor *query, const aclTensor *key,
    const aclTensor *value, const aclTensor *attenMaskOptional,
    const aclTensor *topkMaskOptional, const aclIntArray *actualSeqQLenOptional,
    const aclIntArray *actualCmpSeqKvLenOptional,
    const aclIntArray *actualSelSeqKvLenOptional, double scaleValue,
    int64_t headNum, char *inputLayout, int64_t sparseMode,
    int64_t compressBlockSize, int64_t compressStride, int64_t selectBlockSize,
    int64_t selectBlockCount, const aclTensor *softmaxMaxOut,
    const aclTensor *softmaxSumOut, const aclTensor *attentionOutOut,
    const aclTensor *topkIndicesOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_ATTENTION_H
