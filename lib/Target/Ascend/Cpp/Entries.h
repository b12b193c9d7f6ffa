//===- Entries.h - The C entries of a public function -----------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_CPP_ENTRIES_H
#define LIB_TARGET_ASCEND_CPP_ENTRIES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ascend {

/// Writes the four functions of Dialect/Ascend/Target/CallingConvention.h.
void printEntries(func::FuncOp function, raw_ostream &os);

} // namespace mlir::ascend

#endif // LIB_TARGET_ASCEND_CPP_ENTRIES_H
