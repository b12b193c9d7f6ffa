//===- Donation.h - Which arguments are the caller's ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_BUFFERS_DONATION_H
#define LIB_TARGET_CPU_BUFFERS_DONATION_H

#include "Dialect/NSA/IR/NSADialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nsa {

inline bool isDonated(func::FuncOp function, unsigned argument) {
  return static_cast<bool>(
      function.getArgAttr(argument, NSADialect::kDonatedAttrName));
}

/// Whether a caller from outside the module expects `argument` to stay as it
/// is.
inline bool belongsToCaller(func::FuncOp function, unsigned argument) {
  return function.isPublic() && !isDonated(function, argument);
}

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_BUFFERS_DONATION_H
