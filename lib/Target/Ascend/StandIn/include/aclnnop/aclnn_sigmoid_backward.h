//===- aclnn_sigmoid_backward.h - Stand-in ----------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_SIGMOID_BACKWARD_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_SIGMOID_BACKWARD_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnSigmoidBackward, const aclTensor *gradOutput,
                     const aclTensor *output, aclTensor *gradInput);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_SIGMOID_BACKWARD_H
