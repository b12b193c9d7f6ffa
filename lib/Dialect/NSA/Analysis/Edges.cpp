//===- Edges.cpp - Where control flow forwards values ---------------------===//

#include "Dialect/NSA/Analysis/Edges.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::nsa;

/// The terminators that leave `region`.
static SmallVector<Operation *> getExits(Region &region) {
  SmallVector<Operation *> exits;
  for (Block &block : region)
    if (!block.empty() && block.hasNoSuccessors())
      exits.push_back(&block.back());
  return exits;
}

/// Adds the edges that a loop leaves out when it knows its trip count. They are
/// never taken, but the types along them must match all the same.
static void addLoopEdges(LoopLikeOpInterface loop,
                         RegionBranchSuccessorMapping &edges) {
  std::optional<MutableArrayRef<OpOperand>> yielded =
      loop.getYieldedValuesMutable();
  // With a second region, the results need not be the carried values.
  if (!yielded || loop->getNumRegions() != 1)
    return;
  for (auto [init, carried, next, result] :
       llvm::zip(loop.getInitsMutable(), loop.getRegionIterArgs(), *yielded,
                 loop->getResults())) {
    edges[&init].append({carried, result});
    edges[&next].append({carried, result});
  }
}

RegionBranchSuccessorMapping
inference::getRegionEdges(RegionBranchOpInterface op) {
  RegionBranchSuccessorMapping edges;
  op.getSuccessorOperandInputMapping(edges);
  if (auto loop = dyn_cast<LoopLikeOpInterface>(*op))
    addLoopEdges(loop, edges);

  auto isLost = [&](OpOperand &operand) {
    return isa<TensorType>(operand.get().getType()) &&
           !edges.contains(&operand);
  };
  for (Region &region : op->getRegions())
    for (Operation *exit : getExits(region))
      if (!isa<RegionBranchTerminatorOpInterface>(exit) ||
          llvm::any_of(exit->getOpOperands(), isLost))
        return RegionBranchSuccessorMapping();
  return edges;
}

SmallVector<OpOperand *> inference::getBranchOperands(BlockArgument argument) {
  SmallVector<OpOperand *> sources;
  unsigned index = argument.getArgNumber();
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    auto branch = dyn_cast<BranchOpInterface>(edge.getOwner());
    if (!branch)
      return {};
    SuccessorOperands passed =
        branch.getSuccessorOperands(edge.getOperandNumber());
    if (passed.isOperandProduced(index))
      return {};
    sources.push_back(&branch->getOpOperand(passed.getOperandIndex(index)));
  }
  return sources;
}

SmallVector<Operation *> inference::getReturns(FunctionOpInterface function) {
  SmallVector<Operation *> returns = getExits(function.getFunctionBody());
  llvm::erase_if(returns,
                 [](Operation *exit) { return !exit->getNumOperands(); });
  if (!llvm::all_of(returns, [&](Operation *exit) {
        return exit->hasTrait<OpTrait::ReturnLike>() &&
               exit->getNumOperands() == function.getNumResults();
      }))
    returns.clear();
  return returns;
}
