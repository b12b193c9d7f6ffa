//===- aclnn_nsa_compress.h - Stand-in for CANN's ---------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

aclnnStatus aclnnNsaCompressGetWorkspaceSize(
    const aclTensor *input, const aclTensor *weight,
    const aclIntArray *actSeqLenOptional, char *layoutOptional,
    int64_t compressBlockSize, int64_t compressStride, int64_t actSeqLenType,
    aclTensor *output, uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnNsaCompress(void *workspace, uint64_t workspaceSize,
                             aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_NSA_COMPRESS_H
