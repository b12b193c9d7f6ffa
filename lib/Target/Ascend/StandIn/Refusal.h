//===- Refusal.h - How a call of the stand-in fails -------------*- C++ -*-===//
//
// The stand-in refuses what CANN refuses, with the same status. It also refuses
// what CANN would accept and then get wrong, such as freeing memory in use.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_ASCEND_STANDIN_REFUSAL_H
#define LIB_TARGET_ASCEND_STANDIN_REFUSAL_H

#include "acl/acl_base.h"

#include <string>

namespace nsa_stand_in {

/// CANN's public headers do not have these.
enum {
  ACLNN_ERR_PARAM_NULLPTR = 161001,
  ACLNN_ERR_PARAM_INVALID = 161002,
  ACLNN_ERR_RUNTIME_ERROR = 361001,
  ACLNN_ERR_INNER = 561000,
  ACLNN_ERR_INNER_TILING_ERROR = 561002,
  ACLNN_ERR_INNER_FIND_KERNEL_ERROR = 561003,
  ACLNN_ERR_INNER_NULLPTR = 561103,
};

/// Thrown inside a call, which then returns `status`.
struct Refusal {
  int status;
  std::string cause;
};

inline void expect(bool condition, int status, const char *cause) {
  if (!condition)
    throw Refusal{status, cause};
}

/// For the checks of an aclnn wrapper, and for those that CANN lacks.
inline void expectValid(bool condition, const char *cause) {
  expect(condition, ACLNN_ERR_PARAM_INVALID, cause);
}

/// For the checks of an operator's tiling. A wrapper sees only a null result.
inline void expectTiling(bool condition, const char *cause) {
  expect(condition, ACLNN_ERR_INNER_NULLPTR, cause);
}

/// For data that a kernel would trust. The synchronisation reports the fault.
inline void expectData(bool condition, const char *cause) {
  expect(condition, ACL_ERROR_RT_INTERNAL_ERROR, cause);
}

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_REFUSAL_H
