//===- Compress.h - Sequences and their windows -----------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_COMPRESS_H
#define LIB_DIALECT_NSA_SHAPE_COMPRESS_H

#include "Dialect/NSA/Shape/Sequences.h"

namespace mlir::nsa {

/// How `nsa.compress` and its gradient lay windows over tokens.
struct Windowing {
  template <typename OpT>
  static Windowing of(OpT op) {
    return {op.getBlockSize(), op.getStride(), op.getSeqLenType(),
            op.getLayout()};
  }

  /// The number of windows in a sequence of `length` tokens.
  Size countWindows(ShapeEvaluator &evaluator, const Size &length) const;

  /// The length of the sequence that starts at token `begin` and has `entry`
  /// in `lens`.
  Size getLength(ShapeEvaluator &evaluator, const Size &begin,
                 const Size &entry) const;

  /// Whether the last of `length` tokens is the last of a window.
  Condition completesWindow(ShapeEvaluator &evaluator,
                            const Size &length) const;

  /// The most windows that one token lies in.
  int64_t countOverlaps() const {
    return llvm::divideCeilSigned(blockSize, stride);
  }

  int64_t blockSize;
  int64_t stride;
  SeqLenType seqLenType;
  Layout layout;
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_COMPRESS_H
