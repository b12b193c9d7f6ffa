//===- Provenance.h - Where a list of blocks comes from ---------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_PROVENANCE_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_PROVENANCE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nsa {

/// The selected attention ops and gradients whose `blocks` are the result of an
/// `nsa.compress_attention` on the same sequences and blocks. Such a list is
/// *regular*: it ascends, has no future block, and has -1 only after all of a
/// query's candidates.
DenseSet<Operation *> findOpsWithRegularBlocks(ModuleOp module);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_PROVENANCE_H
