//===- aclnn_nsa_compress_grad.h - Stand-in ---------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_GRAD_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_GRAD_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnNsaCompressGrad, const aclTensor *outputGrad,
                     const aclTensor *input, const aclTensor *weight,
                     const aclIntArray *actSeqLenOptional,
                     int64_t compressBlockSize, int64_t compressStride,
                     int64_t actSeqLenType, char *layoutOptional,
                     const aclTensor *inputGradOut,
                     const aclTensor *weightGradOut);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_GRAD_H
