//===- nsa_stand_in_operator.h - The form of an aclnn call ------*- C++ -*-===//

#ifndef NSA_STAND_IN_OPERATOR_H
#define NSA_STAND_IN_OPERATOR_H

#include "aclnn/acl_meta.h"

/// Declares both phases of the operator `name`, given its own parameters.
#define NSA_DECLARE_OPERATOR(name, ...)                                        \
  extern "C" aclnnStatus name##GetWorkspaceSize(                               \
      __VA_ARGS__, uint64_t *workspaceSize, aclOpExecutor **executor);         \
  extern "C" aclnnStatus name(void *workspace, uint64_t workspaceSize,         \
                              aclOpExecutor *executor, aclrtStream stream)

#endif // NSA_STAND_IN_OPERATOR_H
