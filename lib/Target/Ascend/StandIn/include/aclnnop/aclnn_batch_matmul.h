//===- aclnn_batch_matmul.h - Stand-in --------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_BATCH_MATMUL_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_BATCH_MATMUL_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnBatchMatMul, const aclTensor *self,
                     const aclTensor *mat2, aclTensor *out,
                     int8_t cubeMathType);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_BATCH_MATMUL_H
