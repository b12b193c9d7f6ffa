//===- aclnn_nsa_compress.h - Stand-in --------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaCompress, const aclTensor *input,
                     const aclTensor *weight,
                     const aclIntArray *actSeqLenOptional, char *layoutOptional,
                     int64_t compressBlockSize, int64_t compressStride,
                     int64_t actSeqLenType, aclTensor *output);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_H
