//===- ShareIterations.cpp - Handing iterations to threads ----------------===//

#include "Target/CPU/LLVM/ShareIterations.h"

#include "Target/CPU/Access.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Loops/Threads.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::nsa;

/// A counter on the stack, with a cache line to itself, that is 0 when `team`
/// starts.
static Value createCounter(omp::ParallelOp team) {
  CodeBuilder b(&team->getParentRegion()->front().front());
  Value counter = LLVM::AllocaOp::create(
      b, b.getType<LLVM::LLVMPointerType>(), b.getI8Type(),
      arith::ConstantIntOp::create(b, kCacheLineBytes, 64), kCacheLineBytes);
  b.setInsertionPoint(team);
  LLVM::StoreOp::create(b, arith::ConstantIntOp::create(b, 0, 64), counter);
  return counter;
}

static Value fetchAndAdd(CodeBuilder &b, Value counter, Value amount) {
  Value old = LLVM::AtomicRMWOp::create(
      b, LLVM::AtomicBinOp::add, counter,
      arith::IndexCastOp::create(b, b.getI64Type(), amount),
      LLVM::AtomicOrdering::monotonic);
  return arith::IndexCastOp::create(b, b.getIndexType(), old);
}

static void expandSharedLoop(omp::WsloopOp sharing) {
  auto team = cast<omp::ParallelOp>(sharing->getParentOp());
  auto loop = cast<omp::LoopNestOp>(sharing.getWrappedLoop());
  Value count = loop.getLoopUpperBounds().front();
  Value counter = createCounter(team);
  CodeBuilder b(team);
  Value shares;
  if (sharing.getScheduleKind() == omp::ClauseScheduleKind::Guided)
    shares = b.mul(Value(cpu::MaxThreadsOp::create(b)), 2);

  Block *before = sharing->getBlock(), *done = before->splitBlock(sharing);
  Block *draw = b.createBlock(done), *body = &loop.getRegion().front();
  Value length = b.index(1);
  // A guided run is a share of what is left.
  if (shares)
    length = b.ceilDiv(
        b.max(b.sub(count, fetchAndAdd(b, counter, b.index(0))), 1), shares);
  Value first = fetchAndAdd(b, counter, length);
  Value end = b.min(b.add(first, length), count);
  cf::CondBranchOp::create(b, b.less(first, end), body, first, done,
                           ValueRange());
  b.setInsertionPointToEnd(before);
  cf::BranchOp::create(b, draw);

  for (auto yield : llvm::to_vector(loop.getRegion().getOps<omp::YieldOp>())) {
    b.setInsertionPoint(yield);
    Value next = b.add(body->getArgument(0), 1);
    cf::CondBranchOp::create(b, b.less(next, end), body, next, draw,
                             ValueRange());
    yield.erase();
  }
  team.getRegion().getBlocks().splice(done->getIterator(),
                                      loop.getRegion().getBlocks());
  sharing.erase();
}

void nsa::shareIterations(ModuleOp module) {
  SmallVector<omp::WsloopOp> loops;
  module.walk<WalkOrder::PreOrder>([&](omp::WsloopOp loop) {
    if (isSharedLoop(loop))
      loops.push_back(loop);
  });
  llvm::for_each(loops, expandSharedLoop);
}
