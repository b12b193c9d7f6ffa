//===- EmittedOps.h - The ops that are emitted for another ------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_UTILS_EMITTEDOPS_H
#define LIB_DIALECT_NSA_UTILS_EMITTEDOPS_H

#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::nsa {

/// Keeps track of the ops that are inserted just before one op.
class EmittedOps {
public:
  explicit EmittedOps(Operation *op) : op(op), previous(op->getPrevNode()) {}

  /// Those that are there now, in order.
  SmallVector<Operation *> list() const {
    Block::iterator first =
        previous ? std::next(previous->getIterator()) : op->getBlock()->begin();
    return llvm::to_vector(
        llvm::make_pointer_range(llvm::make_range(first, op->getIterator())));
  }

private:
  Operation *op, *previous;
};

/// Erases what nothing uses of `ops` and the ops inside them, unless it gives
/// one of `kept`. A rule computes sizes whether or not its caller needs them.
inline void eraseUnused(RewriterBase &rewriter, ArrayRef<Operation *> ops,
                        ValueRange kept = {}) {
  auto isKept = [&](Value value) { return llvm::is_contained(kept, value); };
  for (Operation *root : llvm::reverse(ops))
    root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (isOpTriviallyDead(op) && llvm::none_of(op->getResults(), isKept))
        rewriter.eraseOp(op);
    });
}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_UTILS_EMITTEDOPS_H
