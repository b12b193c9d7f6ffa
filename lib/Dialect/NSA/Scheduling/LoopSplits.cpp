//===- LoopSplits.cpp - The grid axes of an op's loops --------------------===//

#include "Dialect/NSA/Scheduling/LoopSplits.h"

using namespace mlir;
using namespace mlir::nsa;

void LoopSplits::wish(unsigned number, shard::ShardingArrayRef splits) {
  auto isTaken = [&](shard::GridAxis gridAxis) {
    return llvm::any_of(loops, [&](ArrayRef<shard::GridAxis> gridAxes) {
      return llvm::is_contained(gridAxes, gridAxis);
    });
  };
  for (auto [dim, gridAxes] : llvm::enumerate(splits)) {
    unsigned loop = maps[number].getDimPosition(dim);
    if (gridAxes.empty() || !loops[loop].empty() ||
        llvm::any_of(gridAxes, isTaken))
      continue;
    std::string found =
        findObstacle(loop, shard::collectiveProcessGroupSize(gridAxes, grid));
    if (found.empty())
      loops[loop] = gridAxes;
    else if (obstacle.empty())
      obstacle = std::move(found);
  }
}

shard::ShardingArray LoopSplits::getSplits(unsigned number) const {
  shard::ShardingArray splits;
  for (unsigned dim : llvm::seq(maps[number].getNumResults()))
    splits.push_back(loops[maps[number].getDimPosition(dim)]);
  return splits;
}

shard::ShardingArray nsa::toSplits(const shard::Sharding &sharding,
                                   int64_t rank) {
  shard::ShardingArray splits(rank);
  for (auto [split, gridAxes] : llvm::zip(splits, sharding.getSplitAxes()))
    llvm::append_range(split, gridAxes.asArrayRef());
  return splits;
}

shard::Sharding nsa::toSharding(shard::GridOp grid,
                                shard::ShardingArrayRef splits) {
  auto attributes = llvm::map_to_vector(splits, [&](const auto &gridAxes) {
    return shard::GridAxesAttr::get(grid.getContext(), gridAxes);
  });
  return shard::Sharding::get(FlatSymbolRefAttr::get(grid.getSymNameAttr()),
                              attributes);
}

std::string nsa::findUnevenSplit(int64_t size, int64_t parts,
                                 const Twine &what) {
  if (ShapedType::isDynamic(size) || ShapedType::isDynamic(parts) ||
      (parts != 0 && size % parts == 0))
    return {};
  return (Twine(parts) + " ranks do not divide " + what + ", of size " +
          Twine(size))
      .str();
}
