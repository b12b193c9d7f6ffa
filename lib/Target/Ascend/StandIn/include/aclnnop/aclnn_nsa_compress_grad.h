//===- aclnn_nsa_compress_grad.h - Stand-in for CANN's ----------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_GRAD_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_GRAD_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnNsaCompressGradGetWorkspaceSize(
    const aclTensor *outputGrad, const aclTensor *input,
    const aclTensor *weight, const aclIntArray *actSeqLenOptional,
    int64_t compressBlockSize, int64_t compressStride, int64_t actSeqLenType,
    char *layoutOptional, const aclTensor *inputGradOut,
    const aclTensor *weightGradOut, uint64_t *workspaceSize,
    aclOpExecutor **executor);
aclnnStatus aclnnNsaCompressGrad(void *workspace, uint64_t workspaceSize,
                                 aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_GRAD_H
