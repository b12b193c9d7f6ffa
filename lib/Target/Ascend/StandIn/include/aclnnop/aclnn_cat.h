//===- aclnn_cat.h - Stand-in -----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_CAT_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_CAT_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnCat, const aclTensorList *tensors, int64_t dim,
                     aclTensor *out);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_CAT_H
