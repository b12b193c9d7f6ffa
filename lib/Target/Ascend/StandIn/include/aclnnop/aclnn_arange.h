//===- aclnn_arange.h - Stand-in --------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_ARANGE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_ARANGE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnArange, const aclScalar *start, const aclScalar *end,
                     const aclScalar *step, aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_ARANGE_H
