//===- Problem.h - An attention op, as host code sees it --------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_PROBLEM_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_PROBLEM_H

#include "Conversion/NSAToAscend/DeviceView.h"
#include "Conversion/NSAToLinalg/AttentionSequences.h"

namespace mlir::nsa {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Any of the six attention ops.
struct AttentionProblem : AttentionSequences {
  template <typename OpT>
  AttentionProblem(HostCodeBuilder &host, OpT op)
      : AttentionProblem(host, AttentionView(op, host)) {}
  AttentionProblem(HostCodeBuilder &host, const AttentionView &op);

  using SequenceStep = function_ref<Shape(const AttentionSequence &, Shape)>;
  /// Passes `state` through `step` for each sequence that has queries.
  Shape forEachSequence(const Shape &state, SequenceStep step) const;
  Size countTokens(const AttentionSequence &sequence) const {
    return host.add(sequence.firstPosition, sequence.queries);
  }
  /// Where row `row` of `sequence` is in `k` and `v`.
  Size locateRow(const AttentionSequence &sequence, const Size &row) const;
  /// [queries, H, ...] as [queries, N, H / N, ...].
  DeviceView groupHeads(const DeviceView &x) const;
  bool hasPositiveScale() const {
    return !op.scale || op.scale.getValueAsDouble() > 0;
  }
  /// Whether the sequences have only a few queries each, on average.
  Condition isDecoding() const;

  HostCodeBuilder &host;
  /// `k` and `v` are [rows, N, size], with the pages of a pool merged.
  DeviceView q, k, v;
  /// An f64.
  Value scale;
};

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_PROBLEM_H
