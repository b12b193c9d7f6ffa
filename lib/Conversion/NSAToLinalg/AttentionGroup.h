//===- AttentionGroup.h - Attention of one key head -------------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOLINALG_ATTENTIONGROUP_H
#define LIB_CONVERSION_NSATOLINALG_ATTENTIONGROUP_H

#include "Conversion/NSAToLinalg/AttentionSequences.h"

namespace mlir::nsa {

/// The queries of one sequence that share one key head. All tensors are f64.
class AttentionGroup {
public:
  /// The loops of its ops. An op that needs fewer has the first ones.
  enum Loop : uint8_t { Query, Head, Key, Channel };

  AttentionGroup(TensorBuilder &b, IRShapeEvaluator &sizes,
                 AttentionSequences &sequences,
                 const AttentionSequence &sequence, Value keyHead);

  /// Its part of a tensor that starts with [T, H], as a slice.
  Value sliceQueries(Value tensor);
  /// Its part of a tensor that starts with [rows, N], as a slice without N.
  Value sliceKeyHead(Value tensor, const Size &first, const Size &rows);
  /// Its keys or values, [keys, D or Dv].
  Value readKeys(OpOperand &operand);

  /// `scale * q . k` plus the log of how often a query sees the key, as
  /// [queries, heads, keys]. That is -inf for a key that it does not see.
  Value getLogits();
  /// `exp(logits - lse)`, with 0 for a key that is not seen.
  Value getProbabilities(Value logits, Value lse);
  /// The sums of the products of two tensors, which `loops` index.
  Value contract(const Indexed &lhs, const Indexed &rhs, ArrayRef<Size> shape,
                 ArrayRef<int> loops);

  Value constant(double value);
  /// The position of the query that the enclosing op is at.
  Value getPosition();

  TensorBuilder &b;
  IRShapeEvaluator &sizes;
  AttentionSequences &sequences;
  const AttentionSequence &sequence;
  Value keyHead;

private:
  Value countSightings();
};

/// Passes `results` through `step` for each group that has queries.
Values forEachGroup(TensorBuilder &b, IRShapeEvaluator &sizes,
                    const AttentionView &op, ValueRange results,
                    function_ref<Values(AttentionGroup &, ValueRange)> step);

/// `blocks` for a group, as [queries, select_count].
Value chooseBlocks(AttentionGroup &group, const BlockChoice &choice,
                   Value probabilities);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOLINALG_ATTENTIONGROUP_H
