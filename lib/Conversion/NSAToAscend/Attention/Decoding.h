//===- Decoding.h - Attention for a few queries a sequence ------*- C++ -*-===//
//
// CANN's decoding kernels give no softmax statistics, and take only some sizes
// and lists. The queries that they cannot serve gather their keys, and attend
// to them with the general operators.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_DECODING_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_DECODING_H

#include "Conversion/NSAToAscend/Attention/Problem.h"
#include "Conversion/NSAToAscend/Attention/RowMap.h"

namespace mlir::nsa {

/// Each fills its op's `results`, with work in proportion to the queries.
void decode(CompressAttentionOp op, const AttentionProblem &problem,
            ArrayRef<DeviceResult> results);
void decode(SelectedAttentionOp op, const AttentionProblem &problem,
            ArrayRef<DeviceResult> results);

/// Some of an op's queries, each of which is served by itself.
class QueryList {
public:
  using Filter = function_ref<Condition(const Size &position)>;
  /// The queries that pass `filter`, or all if it is null.
  QueryList(const AttentionProblem &problem, Filter filter);

  /// A host array of `entry(t)` for the position t of each query.
  Value listPositions(function_ref<Size(const Size &)> entry) const;
  /// The same on the device, as [queries, 1, 1].
  DeviceView mapPositions(function_ref<Size(const Size &)> entry) const;
  /// For each query, its row of the page table.
  DeviceView getPages() const;
  /// For each query, its sequence's first row of `k`, if there are no pages.
  DeviceView getFirstRows() const;

  const AttentionProblem &problem;
  /// From the rows of `q` and of the results to those of the list.
  RowMap rows;
  /// All of the op's queries, and the tokens up to the latest listed one.
  Size allQueries, mostTokens;

private:
  HostCodeBuilder &host;
  Value positions, sequences, firstRows;
};

/// Each sets the rows of `queries` in `results`, with the general operators.
void gatherCompressAttention(const QueryList &queries,
                             const BlockChoice &choice,
                             ArrayRef<DeviceResult> results);
void gatherSelectedAttention(const QueryList &queries,
                             ArrayRef<DeviceResult> results);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_DECODING_H
