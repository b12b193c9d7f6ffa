//===- Nesting.h - A limit on how deeply IR nests ---------------*- C++ -*-===//

#ifndef LIB_SUPPORT_NESTING_H
#define LIB_SUPPORT_NESTING_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::nsa {

/// MLIR's parser, printer and walks recurse, and would overflow the stack.
inline constexpr unsigned kMaxNesting = 1000;

/// Refuses text or bytecode beyond that limit, before a parser sees it.
llvm::Error checkNesting(llvm::MemoryBufferRef source,
                         const DialectRegistry &registry);

/// An op under `root` that lies in too many regions, or null.
Operation *findTooDeepOp(Operation *root);

} // namespace mlir::nsa

#endif // LIB_SUPPORT_NESTING_H
