//===- aclnn_nsa_compress_attention_infer.h - Stand-in ----------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_ATTENTION_INFER_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_ATTENTION_INFER_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaCompressAttentionInfer, const aclTensor *query,
                     const aclTensor *key, const aclTensor *value,
                     const aclTensor *attentionMaskOptional,
                     const aclTensor *blockTableOptional,
                     const aclIntArray *actualQSeqLenOptional,
                     const aclIntArray *actualCmpKvSeqLenOptional,
                     const aclIntArray *actualSelKvSeqLenOptional,
                     const aclTensor *topKMaskOptional, int64_t numHeads,
                     int64_t numKeyValueHeads, int64_t selectBlockSize,
                     int64_t selectBlockCount, int64_t compressBlockSize,
                     int64_t compressBlockStride, double scaleValue,
                     char *layoutOptional, int64_t pageBlockSize,
                     int64_t sparseMode, const aclTensor *output,
                     const aclTensor *topKOutput);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_ATTENTION_INFER_H
