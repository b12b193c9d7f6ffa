//===- CodeGen.h - Compiles a module ahead of time --------------*- C++ -*-===//

#ifndef DIALECT_NSA_RUNTIME_CODEGEN_H
#define DIALECT_NSA_RUNTIME_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

#include <cstdint>

namespace mlir::nsa {

enum class CodeFormat : uint8_t { Object, Assembly, LLVMIR };

/// Lowers `module` in place and writes position-independent code for `cpu`, or
/// for the host if that is empty. Faults in the IR go to the context's
/// diagnostic handler as well.
llvm::Error emitCode(ModuleOp module, StringRef cpu, CodeFormat format,
                     raw_ostream &os);

} // namespace mlir::nsa

#endif // DIALECT_NSA_RUNTIME_CODEGEN_H
