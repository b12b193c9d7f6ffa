//===- Status.h - What the run-time C API's files share ---------*- C++ -*-===//

#ifndef LIB_CAPI_STATUS_H
#define LIB_CAPI_STATUS_H

#include "Dialect/NSA/CAPI/Runtime.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir::nsa {

/// Null for success.
NSAStatus *toStatus(llvm::Error error, StringRef diagnostics = "");

/// Parses a source into a context of its own, and gives the module to `use`. A
/// failure's status holds the diagnostics. `name` may be null.
NSAStatus *withModule(const char *source, size_t size, const char *name,
                      function_ref<llvm::Error(ModuleOp)> use);

} // namespace mlir::nsa

#endif // LIB_CAPI_STATUS_H
