//===- aclnn_fill_diagonal.h - Stand-in -------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_FILL_DIAGONAL_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_FILL_DIAGONAL_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnInplaceFillDiagonal, aclTensor *selfRef,
                     const aclScalar *fillValue, bool wrap);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_FILL_DIAGONAL_H
