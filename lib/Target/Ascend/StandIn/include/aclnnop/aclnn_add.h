//===- aclnn_add.h - Stand-in -----------------------------------*- C++ -*-===//

// As in CANN, aclnn_add.h and aclnn_fill_diagonal.h have the same guard.
#ifndef OP_API_INC_ADD_H_
#define OP_API_INC_ADD_H_

#include "nsa_stand_in_operator.h"

NSA_DECLARE_OPERATOR(aclnnAdd, const aclTensor *self, const aclTensor *other,
                     const aclScalar *alpha, aclTensor *out);

#endif // OP_API_INC_ADD_H_
