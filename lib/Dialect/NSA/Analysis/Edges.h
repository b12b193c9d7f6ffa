//===- Edges.h - Where control flow forwards values -------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_EDGES_H
#define LIB_DIALECT_NSA_ANALYSIS_EDGES_H

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::nsa::inference {

/// Where `op` and its terminators forward their operands; nothing unless that
/// is known for every tensor that leaves a region.
RegionBranchSuccessorMapping getRegionEdges(RegionBranchOpInterface op);

/// The operands that `argument` receives; none unless all are known.
SmallVector<OpOperand *> getBranchOperands(BlockArgument argument);

/// The ops whose operands are the results of `function`; none unless all are
/// known.
SmallVector<Operation *> getReturns(FunctionOpInterface function);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_EDGES_H
