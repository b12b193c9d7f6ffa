//===- aclnn_copy.h - Stand-in ----------------------------------*- C++ -*-===//

#ifndef NSA_STAND_IN_ACLNNOP_ACLNN_COPY_H
#define NSA_STAND_IN_ACLNNOP_ACLNN_COPY_H

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnInplaceCopy, aclTensor *selfRef,
                     const aclTensor *src);

#endif // NSA_STAND_IN_ACLNNOP_ACLNN_COPY_H
