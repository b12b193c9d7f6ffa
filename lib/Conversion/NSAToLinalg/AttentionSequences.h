//===- AttentionSequences.h - The sequences of an attention op --*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_ATTENTIONSEQUENCES_H
#define LIB_CONVERSION_NSATOLINALG_ATTENTIONSEQUENCES_H

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/Attention.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

namespace mlir::nsa {

/// Where one sequence lies in `q`, and in `k` and `v` unless they are paged.
struct AttentionSequence {
  Size number, firstQuery, queries;
  /// The position of its first query among its tokens.
  Size firstPosition;
  Size firstKey, keys;
};

/// What the definition and both targets need to know about an op.
class AttentionSequences {
public:
  AttentionSequences(const AttentionView &op, CodeBuilder &b,
                     IRShapeEvaluator &sizes);

  using Step =
      function_ref<Values(const AttentionSequence &, ValueRange state)>;
  /// Passes `state` through `step` for each sequence.
  Values forEach(ValueRange state, Step step) const;

  /// The factor of the logits, as an f64.
  Value getScale() const;
  /// The page and the row on it at which row `key` of a sequence lies.
  std::pair<Value, Value> locateKey(const Size &sequence,
                                    const Size &key) const;
  /// The tokens that compressed row `key` shares with selection block `block`.
  Value countSharedTokens(const BlockChoice &choice, Value key, Value block);
  /// Whether `block` is chosen whatever its score, if `last` is the last
  /// candidate.
  Value isKept(const BlockChoice &choice, Value block, Value last);

  const AttentionView op;
  /// T, H, N, H / N, D and Dv, and the number of sequences.
  Size tokens, heads, keyHeads, group, headSize, valueSize, count;
  /// At least 1, if there are pages.
  Size pageSize;

private:
  CodeBuilder &b;
  IRShapeEvaluator &sizes;
};

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_ATTENTIONSEQUENCES_H
