//===- IndexCasts.h - Index casts that lose bits ----------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_INDEXCASTS_H
#define LIB_DIALECT_NSA_TRANSFORMS_INDEXCASTS_H

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::nsa {

/// Splits each cast of an index to fewer than 64 bits into a cast and a
/// truncation. Upstream's canonicaliser cancels such a cast against one back to
/// `index`, and the bits that it should drop then survive.
void splitNarrowingIndexCasts(Operation *root);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_TRANSFORMS_INDEXCASTS_H
