//===- Threads.cpp - Sharing tasks among threads --------------------------===//

#include "Target/CPU/Loops/Threads.h"

#include "Target/CPU/IR/CPUOps.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace mlir::nsa;

/// About ten microseconds, which outweigh waking a thread.
static constexpr int64_t kWorkPerThread = 1 << 18;

static Value enterLoop(CodeBuilder &b, Value count,
                       const omp::ParallelOperands &team,
                       omp::ClauseScheduleKind schedule) {
  omp::LoopNestOperands bounds;
  bounds.loopLowerBounds = {b.index(0)};
  bounds.loopUpperBounds = {count};
  bounds.loopSteps = {b.index(1)};
  b.createBlock(&omp::ParallelOp::create(b, team).getRegion());
  b.setInsertionPoint(omp::TerminatorOp::create(b));

  // The team's own barrier follows at once.
  omp::WsloopOperands sharing;
  sharing.nowait = b.getUnitAttr();
  sharing.scheduleKind = b.getAttr<omp::ClauseScheduleKindAttr>(schedule);
  b.createBlock(&omp::WsloopOp::create(b, sharing).getRegion());
  Block *body = b.createBlock(&omp::LoopNestOp::create(b, bounds).getRegion(),
                              {}, b.getIndexType(), b.getLoc());
  b.setInsertionPoint(omp::YieldOp::create(b, ValueRange()));
  return body->getArgument(0);
}

Value nsa::enterSharedLoop(CodeBuilder &b, Value count) {
  omp::ParallelOperands team;
  if (!matchPattern(count, m_Constant()))
    team.ifExpr = b.less(1, count);
  // Long runs of tiles keep memory streaming, and short ones at the end let a
  // fast core make up for a slow or busy one.
  return enterLoop(b, count, team, omp::ClauseScheduleKind::Guided);
}

Value nsa::countThreadsFor(CodeBuilder &b, ArrayRef<Size> work) {
  constexpr int64_t kPlenty = int64_t{1} << 31;
  Value total = b.index(1);
  for (const Size &factor : work)
    total = b.min(b.mul(total, b.min(factor, kPlenty)), kPlenty);
  Value worth = b.max(b.div(total, kWorkPerThread), 1);
  if (matchPattern(worth, m_One()))
    return worth;
  return b.min(worth, Value(cpu::MaxThreadsOp::create(b)));
}

void nsa::buildTasks(CodeBuilder &b, Value count, Value threads,
                     function_ref<void(Value, Value)> body) {
  if (matchPattern(threads, m_One()))
    return b.repeat(0, count, [&](Value task) { body(task, b.index(0)); });
  OpBuilder::InsertionGuard guard(b);
  omp::ParallelOperands team;
  team.numThreads = arith::IndexCastOp::create(b, b.getI32Type(), threads);
  Value task = enterLoop(b, count, team, omp::ClauseScheduleKind::Dynamic);
  body(task, cpu::ThreadIdOp::create(b));
}

bool nsa::isSharedLoop(omp::WsloopOp loop) {
  using Kind = omp::ClauseScheduleKind;
  auto nest = dyn_cast<omp::LoopNestOp>(loop.getWrappedLoop());
  return isa<omp::ParallelOp>(loop->getParentOp()) && loop.getNowait() &&
         loop.getScheduleKind().value_or(Kind::Static) != Kind::Static &&
         loop->getNumOperands() == 0 && nest && !nest.getLoopInclusive() &&
         nest.getIVs().size() == 1 &&
         nest.getIVs().front().getType().isIndex() &&
         matchPattern(nest.getLoopLowerBounds().front(), m_Zero()) &&
         matchPattern(nest.getLoopSteps().front(), m_One());
}

Values nsa::delinearize(CodeBuilder &b, Value number, ArrayRef<Value> radices) {
  Values digits(radices.size(), number);
  for (size_t place = radices.size(); place-- > 1;) {
    Value radix = b.max(radices[place], 1);
    digits[place - 1] = b.div(digits[place], radix);
    digits[place] = b.rem(digits[place], radix);
  }
  return digits;
}

void nsa::remarkOnLoop(Operation *loop, StringRef stays, const Twine &reason) {
  remark::missed(loop->getLoc(),
                 remark::RemarkOpts::name(stays).category("nsa-cpu"))
      << remark::add("the loop stays {0}: {1}", stays, reason.str());
}
