//===- Attention.h - What the three branches share --------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_ATTENTION_H
#define LIB_DIALECT_NSA_SHAPE_ATTENTION_H

#include "Dialect/NSA/Shape/Compress.h"

namespace mlir::nsa {

/// Which keys a query sees, in an attention op or its gradient.
struct KeyPattern {
  enum Kind : uint8_t { Compressed, Selected, Window };

  /// The rows of `k` and `v` that a sequence of `length` tokens has.
  Size countRows(ShapeEvaluator &evaluator, const Size &length) const;
  /// The query at `position` sees no row before the first of these, nor the
  /// second or any after it.
  std::pair<Size, Size> getVisibleRows(ShapeEvaluator &evaluator,
                                       const Size &position) const;

  Kind kind;
  SeqLenType seqLenType;
  /// Each is 1 unless the kind has it.
  int64_t blockSize = 1, stride = 1, selectSize = 1, window = 1;
};

/// How `nsa.compress_attention` picks blocks.
struct BlockChoice {
  static BlockChoice of(CompressAttentionOp op) {
    return {op.getSelectSize(), op.getSelectCount(), op.getKeepFirst(),
            op.getKeepLast(), op.getScores() == Scores::Shifted};
  }

  int64_t selectSize, selectCount, keepFirst, keepLast;
  bool isShifted;
};

namespace detail {
template <typename T>
using HasBlockSize = decltype(T::block_size);
template <typename T>
using HasWindow = decltype(T::window);
template <typename T>
using HasPages = decltype(std::declval<T>().getPagesMutable());
template <typename T>
using TakesBlocks = decltype(std::declval<T>().getBlocksMutable());
} // namespace detail

template <typename PropertiesT>
KeyPattern readKeyPattern(ShapeEvaluator &evaluator,
                          const PropertiesT &properties) {
  KeyPattern keys{KeyPattern::Selected, readSeqLenType(properties)};
  if constexpr (llvm::is_detected<detail::HasBlockSize, PropertiesT>::value) {
    keys.kind = KeyPattern::Compressed;
    keys.blockSize =
        evaluator.getAttribute(properties.block_size, "block_size", 1);
    keys.stride = evaluator.getAttribute(properties.stride, "stride", 1);
  } else if constexpr (llvm::is_detected<detail::HasWindow,
                                         PropertiesT>::value) {
    keys.kind = KeyPattern::Window;
    keys.window = evaluator.getAttribute(properties.window, "window", 1);
  } else {
    keys.selectSize =
        evaluator.getAttribute(properties.select_size, "select_size", 1);
  }
  return keys;
}

/// Any of the six ops, for a lowering. An absent operand is null.
struct AttentionView {
  template <typename OpT>
  AttentionView(OpT op, ShapeEvaluator &evaluator)
      : keys(readKeyPattern(evaluator, op.getProperties())),
        scale(op.getScaleAttr()), q(&op.getQMutable()), k(&op.getKMutable()),
        v(&op.getVMutable()), lens(getIfPresent(op.getLensMutable())),
        queries(getIfPresent(op.getQueriesMutable())) {
    if constexpr (llvm::is_detected<detail::TakesBlocks, OpT>::value)
      blocks = &op.getBlocksMutable();
    if constexpr (llvm::is_detected<detail::HasPages, OpT>::value) {
      pages = getIfPresent(op.getPagesMutable());
    } else {
      dy = op.getDy();
      out = op.getOut();
      lse = op.getLse();
    }
  }

  KeyPattern keys;
  FloatAttr scale;
  OpOperand *q, *k, *v, *lens, *queries, *pages = nullptr, *blocks = nullptr;
  /// Those of a gradient.
  Value dy, out, lse;

private:
  static OpOperand *getIfPresent(const MutableOperandRange &range) {
    return range.empty() ? nullptr : &range[0];
  }
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_ATTENTION_H
