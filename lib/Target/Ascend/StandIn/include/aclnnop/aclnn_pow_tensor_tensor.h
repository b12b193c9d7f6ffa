//===- aclnn_pow_tensor_tensor.h - Stand-in ---------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_POW_TENSOR_TENSOR_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_POW_TENSOR_TENSOR_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnPowTensorTensor, const aclTensor *self,
                     const aclTensor *exponent, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_POW_TENSOR_TENSOR_H
