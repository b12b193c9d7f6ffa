//===- aclnn_gelu_backward_v2.h - Stand-in ----------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_GELU_BACKWARD_V2_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_GELU_BACKWARD_V2_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnGeluBackwardV2, const aclTensor *gradOutput,
                     const aclTensor *self, char *approximate,
                     aclTensor *gradInput);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_GELU_BACKWARD_V2_H
