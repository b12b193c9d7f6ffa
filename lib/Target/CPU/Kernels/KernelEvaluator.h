//===- KernelEvaluator.h - Shape rules in a kernel --------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_KERNELS_KERNELEVALUATOR_H
#define LIB_TARGET_CPU_KERNELS_KERNELEVALUATOR_H

#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "Target/CPU/Kernels/KernelBuilder.h"

namespace mlir::nsa {

/// Runs an op's rule before its kernel, with threads for a long list of counts.
class KernelEvaluator final : public IRShapeEvaluator {
public:
  KernelEvaluator(KernelBuilder &b, Operation *op)
      : IRShapeEvaluator(b, op, /*emitsChecks=*/true), b(b) {}

  static constexpr int64_t kCountsPerGroup = 256;
  /// A table with the sum of each `kCountsPerGroup` entries of a rank-1 integer
  /// operand. It is right for any counts of rows that fit in memory.
  Value getGroupSums(unsigned operand);

  KernelBuilder &b;

private:
  Size emitSum(unsigned operand, function_ref<Size()> checkedSum) override;

  llvm::SmallDenseMap<unsigned, Value, 1> groupSums;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_KERNELEVALUATOR_H
