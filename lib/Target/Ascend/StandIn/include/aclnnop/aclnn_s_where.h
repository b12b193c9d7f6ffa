//===- aclnn_s_where.h - Stand-in -------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_S_WHERE_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_S_WHERE_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnSWhere, const aclTensor *condition,
                     const aclTensor *self, const aclTensor *other,
                     aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_S_WHERE_H
