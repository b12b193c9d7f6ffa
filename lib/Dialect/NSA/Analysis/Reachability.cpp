//===- Reachability.cpp - Which ops are sure to run -----------------------===//

#include "Dialect/NSA/Analysis/Reachability.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// Whether `op` does nothing but run its one region, as scf.execute_region.
static bool alwaysRunsRegion(Operation *op) {
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  if (!branch || op->getNumRegions() != 1 || isa<LoopLikeOpInterface>(op))
    return false;
  SmallVector<RegionSuccessor> successors;
  branch.getSuccessorRegions(RegionBranchPoint::parent(), successors);
  return successors.size() == 1 && !successors.front().isParent();
}

/// The nearest branch with a choice on a way to `block`.
static Operation *findBranchTo(Block *block) {
  SmallPtrSet<Block *, 4> seen;
  while (!block->hasNoPredecessors() && seen.insert(block).second) {
    block = *block->pred_begin();
    if (block->getNumSuccessors() > 1)
      return &block->back();
  }
  return &block->getParent()->front().back();
}

Reachability::Reachability(ArrayRef<Instance *> instances) {
  for (Instance *instance : instances)
    if (instance->getFunction().isEntry)
      add(*instance, {});
  addCallees(/*onlySure=*/true);
  for (Instance *instance : instances)
    if (instance->getFunction().isRoot)
      add(*instance, {{}, instance->getFunction().op});
  addCallees(/*onlySure=*/false);
}

Operation *Reachability::findGuard(const Instance &instance, Operation *op) {
  for (; op != instance.getFunction().op; op = op->getParentOp()) {
    Block &entry = op->getParentRegion()->front();
    if (op->getBlock() != &entry &&
        !postDominance.postDominates(op->getBlock(), &entry))
      return findBranchTo(op->getBlock());
    Operation *parent = op->getParentOp();
    if (parent != instance.getFunction().op && !alwaysRunsRegion(parent))
      return parent;
  }
  return ways.lookup(&instance).guard;
}

void Reachability::add(Instance &instance, Way way) {
  if (ways.try_emplace(&instance, way).second)
    order.push_back(&instance);
}

void Reachability::addCallees(bool onlySure) {
  // NOLINTNEXTLINE(modernize-loop-convert): the body appends to `order`.
  for (size_t next = 0; next < order.size(); ++next) {
    Instance &caller = *order[next];
    for (NodeId node : caller.getGraph().getCalls()) {
      Instance *callee = caller.getCallee(node);
      if (!callee || ways.contains(callee))
        continue;
      CallSite call{&caller, node};
      Operation *guard = findGuard(caller, call.getOp());
      if (!guard || !onlySure)
        add(*callee, {call, guard});
    }
  }
}
