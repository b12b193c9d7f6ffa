//===- KernelBatch.h - Sequences as training kernels take them --*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_KERNELBATCH_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_KERNELBATCH_H

#include "Conversion/NSAToAscend/Attention/Problem.h"
#include "Conversion/NSAToAscend/Attention/RowMap.h"

namespace mlir::nsa {

/// What a kernel needs of each sequence.
struct KernelLayout {
  /// Whether the kernel takes a query's place in its sequence for its position.
  /// Queries of zeros then stand in for the tokens before the first query.
  bool countsFromFirstToken = true;
  /// The rows of zeros before the keys.
  int64_t leadingKeys = 0;
  /// The rows that the kernel wants in all. If null, it wants no padding.
  function_ref<Size(const AttentionSequence &)> countKeys = nullptr;
};

/// The sequences that have queries, side by side and without pages.
class KernelBatch {
public:
  KernelBatch(const AttentionProblem &problem, const KernelLayout &layout);

  /// The same rows, with each block of `size` tokens as a sequence. The layout
  /// must count from the first token, and pad the keys to whole blocks.
  KernelBatch cutIntoBlocks(int64_t size) const;

  /// `entry(t)` for the position t of each of the kernel's queries, as
  /// [queries, 1, 1].
  DeviceView mapPositions(function_ref<Size(const Size &)> entry) const;

  /// A softmax's maximum or sum: [queries, H, 8], with each number eight times.
  DeviceView allocateStatistic() const;
  /// `lse` as [queries, H]. With `isSlabs` the statistics are stored as one
  /// [H, queries, 8] for each sequence.
  DeviceView getLogSum(const DeviceView &max, const DeviceView &sum,
                       bool isSlabs) const;
  /// A maximum and a sum from which a gradient gets the probabilities that
  /// `lse` gives. They are all 0 where `hasKeys`, if given, is false.
  std::pair<DeviceView, DeviceView>
  getStatistics(DeviceView lse, const DeviceView &hasKeys, bool isSlabs) const;

  RowMap queries, keys;
  /// Host arrays of the sequences' ends, and how many they have.
  Value queryEnds, keyEnds;
  Size sequences, mostQueries, mostKeys;

private:
  /// Adds a sequence of `width` queries that starts at the kernel's row
  /// `first`.
  void addSlab(const Size &first, const Size &width) const;
  /// For each query and head, its place in the slabs.
  DeviceView locateInSlabs() const;

  const AttentionProblem &problem;
  HostCodeBuilder &host;
  Value positions, slabStarts, slabWidths;
};

/// The operands and results of a gradient op, in a kernel's form.
struct KernelGradient {
  KernelGradient(const AttentionProblem &problem, const KernelBatch &batch,
                 ArrayRef<DeviceResult> results);
  /// Moves `dq`, `dk` and `dv` to the op's results.
  void unpack() const;

  const KernelBatch &batch;
  DeviceView dy, q, k, v, out, lse;
  SmallVector<DeviceView, 3> results, gradients;
};

/// The mask that CANN's causal modes ask for.
DeviceView getCausalMask(HostCodeBuilder &host);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_KERNELBATCH_H
