//===- aclnn_nsa_selected_attention_infer.h - Stand-in ----------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_INFER_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_INFER_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaSelectedAttentionInfer, const aclTensor *query,
                     const aclTensor *key, const aclTensor *value,
                     const aclTensor *topkIndices,
                     const aclTensor *attenMaskOptional,
                     const aclTensor *blockTableOptional,
                     const aclIntArray *actualQSeqLenOptional,
                     const aclIntArray *actualKvSeqLenOptional,
                     char *layoutOptional, int64_t numHeads,
                     int64_t numKeyValueHeads, int64_t selectBlockSize,
                     int64_t selectBlockCount, int64_t pageBlockSize,
                     double scaleValue, int64_t sparseMode, aclTensor *output);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_SELECTED_ATTENTION_INFER_H
