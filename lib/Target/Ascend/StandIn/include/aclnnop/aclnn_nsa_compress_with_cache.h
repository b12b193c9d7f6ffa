//===- aclnn_nsa_compress_with_cache.h - Stand-in ---------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_WITH_CACHE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_WITH_CACHE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaCompressWithCache, const aclTensor *input,
                     const aclTensor *weight, const aclTensor *slotMapping,
                     const aclIntArray *actSeqLenOptional,
                     const aclTensor *blockTableOptional, char *layoutOptional,
                     int64_t compressBlockSize, int64_t compressStride,
                     int64_t actSeqLenType, int64_t pageBlockSize,
                     aclTensor *outputCache);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_WITH_CACHE_H
