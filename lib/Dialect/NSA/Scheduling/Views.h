//===- Views.h - Sharding of reshapes, slices and concatenation -*- C++ -*-===//
//
// Upstream shards none of these ops, but an importer puts them between every
// projection and its heads.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SCHEDULING_VIEWS_H
#define LIB_DIALECT_NSA_SCHEDULING_VIEWS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::nsa {

/// Gives the views ShardingInterface. The models trust their caller to split no
/// loop that has an obstacle, which upstream's propagation does not know.
void attachViewShardingModels(MLIRContext &context);

bool isView(Operation *op);

/// Why no number of ranks can split a loop of a view, or empty.
std::string findViewObstacle(Operation *op, unsigned loop);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SCHEDULING_VIEWS_H
