//===- aclnn_floor_divide.h - Stand-in --------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_FLOOR_DIVIDE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_FLOOR_DIVIDE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnFloorDivide, const aclTensor *self,
                     const aclTensor *other, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_FLOOR_DIVIDE_H
