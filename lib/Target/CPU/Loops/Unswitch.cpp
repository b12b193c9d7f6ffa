//===- Unswitch.cpp - Hoisting a choice out of a loop ---------------------===//

#include "Target/CPU/Loops/Unswitch.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace mlir::nsa;

/// The most ops around the choice, which each branch repeats.
static constexpr size_t kMaxUnswitchedOps = 24;

static scf::IfOp findInvariantChoice(scf::ForOp loop) {
  auto nested = llvm::make_filter_range(
      *loop.getBody(), [](Operation &op) { return op.getNumRegions() != 0; });
  if (!llvm::hasSingleElement(nested) || !isa<scf::IfOp>(*nested.begin()))
    return nullptr;
  auto choice = cast<scf::IfOp>(*nested.begin());
  moveLoopInvariantCode(loop);
  bool qualifies = choice->getParentOp() == loop &&
                   loop.isDefinedOutsideOfLoop(choice.getCondition()) &&
                   loop.getBody()->getOperations().size() <= kMaxUnswitchedOps;
  return qualifies ? choice : nullptr;
}

/// Replaces `choice` by the ops of one branch.
static void decide(scf::IfOp choice, bool isTaken) {
  if (Block *branch = isTaken ? choice.thenBlock() : choice.elseBlock()) {
    choice->replaceAllUsesWith(branch->getTerminator()->getOperands());
    branch->getTerminator()->erase();
    choice->getBlock()->getOperations().splice(choice->getIterator(),
                                               branch->getOperations());
  }
  choice.erase();
}

void nsa::unswitch(scf::ForOp loop) {
  scf::IfOp choice = findInvariantChoice(loop);
  if (!choice)
    return;
  CodeBuilder b(loop);
  SmallVector<scf::ForOp> copies;
  auto copy = [&](bool isTaken) {
    return [&, isTaken](OpBuilder &, Location) {
      IRMapping mapping;
      copies.push_back(cast<scf::ForOp>(b.clone(*loop, mapping)));
      decide(cast<scf::IfOp>(mapping.lookup(choice.getOperation())), isTaken);
      scf::YieldOp::create(b, copies.back().getResults());
    };
  };
  loop->replaceAllUsesWith(
      scf::IfOp::create(b, choice.getCondition(), copy(true), copy(false)));
  loop.erase();
  llvm::for_each(copies, unswitch);
}
