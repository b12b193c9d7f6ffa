//===- LoopSplits.h - The grid axes of an op's loops ------------*- C++ -*-===//
//
// ShardingInterface sees an op as a nest of loops, with a map from those to the
// dimensions of each operand and result. To shard the op is to split loops.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SCHEDULING_LOOPSPLITS_H
#define LIB_DIALECT_NSA_SCHEDULING_LOOPSPLITS_H

#include "mlir/Dialect/Shard/Interfaces/ShardingInterface.h"

#include <string>

namespace mlir::nsa {

/// Why a loop cannot be split into `parts`, or empty. `parts` may be dynamic.
using SplitObstacle = function_ref<std::string(unsigned loop, int64_t parts)>;

/// Grants wishes for the splits of tensors, first come, first served.
class LoopSplits {
public:
  /// The maps are those of the operands and then the results, and are projected
  /// permutations.
  LoopSplits(SmallVector<AffineMap> maps, shard::GridOp grid,
             SplitObstacle findObstacle)
      : maps(std::move(maps)), grid(grid), findObstacle(findObstacle),
        loops(this->maps.back().getNumDims()) {}

  /// Splits loops as `splits` splits tensor `number`, as far as they can be and
  /// no earlier wish stands against it.
  void wish(unsigned number, shard::ShardingArrayRef splits);

  /// The grid axes of each dimension of tensor `number`.
  shard::ShardingArray getSplits(unsigned number) const;
  const shard::ShardingArray &getLoops() const { return loops; }
  /// The first obstacle that a wish has met, or empty.
  StringRef getObstacle() const { return obstacle; }

private:
  SmallVector<AffineMap> maps;
  shard::GridOp grid;
  SplitObstacle findObstacle;
  shard::ShardingArray loops;
  std::string obstacle;
};

/// The grid axes of each of `rank` dimensions. A null sharding has none.
shard::ShardingArray toSplits(const shard::Sharding &sharding, int64_t rank);

shard::Sharding toSharding(shard::GridOp grid, shard::ShardingArrayRef splits);

/// Why `parts` do not divide `size`, or empty. Either may be dynamic.
std::string findUnevenSplit(int64_t size, int64_t parts, const Twine &what);

/// The `SplitObstacle` of an nsa operator whose tensors are all ranked.
std::string findOperatorObstacle(Operation *op, unsigned loop, int64_t parts);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SCHEDULING_LOOPSPLITS_H
