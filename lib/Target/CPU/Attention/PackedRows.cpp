//===- PackedRows.cpp - Rows of an operand as factors ---------------------===//

#include "Target/CPU/Attention/PackedRows.h"

#include "Target/CPU/Matrices/Pairs.h"

using namespace mlir;
using namespace mlir::nsa;

PackedRows::PackedRows(CodeBuilder &b, AttentionSchedule &schedule,
                       const MicroKernel &kernel, const Matrix &operand,
                       int64_t capacity, unsigned roles)
    : operand(operand), b(b), kernel(kernel),
      steps(kernel.countSteps(b, operand.columns)),
      batch(roles & TransposedRight ? kernel.getColumns() : kernel.rows),
      keepsRows(roles & Left || (roles & Right && !kernel.takesPairs)) {
  Type element = kernel.takesPairs ? b.getI32Type() : kernel.element;
  capacity = llvm::alignTo(capacity, batch);
  rows = schedule.allocate(keepsRows ? capacity : batch, steps, {}, element);
  if (roles & Right && kernel.takesPairs)
    interleaved = schedule.allocate(capacity / 2, operand.columns, {}, element);
  // Each strip lies in one piece.
  if (roles & TransposedRight)
    transposed = allocateBuffer(b,
                                {schedule.threads, capacity / batch,
                                 b.roundUp(steps, kTransposedSquare), batch},
                                element);
}

void PackedRows::padRow(Value row, const Matrix &target) const {
  Matrix source = operand.slice(b, row, 0, 1, operand.columns);
  if (kernel.takesPairs)
    return copyPairs(b, source, target);
  Value zeros = kernel.getZeros(b).front();
  b.repeat(
      b.roundDown(source.columns, kernel.lanes),
      b.roundUp(source.columns, kernel.getColumns()),
      [&](Value column) { target.store(b, zeros, 0, column); }, kernel.lanes);
  copyRow(b, source, target, kernel.lanes);
}

void PackedRows::pack(Value thread, Value count,
                      function_ref<Value(Value)> locate) const {
  auto packBatch = [&](Value first) {
    Matrix copies = Matrix::of(b, rows, thread)
                        .slice(b, keepsRows ? Size(first) : 0, 0, batch, steps);
    b.repeat(0, batch, [&](Value row) {
      padRow(locate(b.min(b.add(first, row), b.sub(count, 1))),
             copies.slice(b, row, 0, 1, steps));
    });
    if (interleaved)
      interleavePairs(b, copies, getRight(thread, first));
    if (!transposed)
      return;
    // Whole squares are faster than an edge.
    copies.columns = b.roundUp(steps, kTransposedSquare);
    Matrix strip = getTransposedStrip(thread, first);
    readRows(b, copies.transpose(), copies.columns, batch, batch,
             [&](Value value, Value step, Value row) {
               strip.store(b, value, step, row);
             });
  };
  b.repeat(0, count, packBatch, batch);
}

Matrix PackedRows::getLeft(Value thread, Value count) const {
  return Matrix::of(b, rows, thread).slice(b, 0, 0, count, steps);
}

Matrix PackedRows::getRight(Value thread, const Size &first) const {
  Matrix all = Matrix::of(b, interleaved ? interleaved : rows, thread);
  Size step = kernel.countSteps(b, first);
  return all.slice(b, step, 0, b.sub(all.rows, step), operand.columns);
}

Matrix PackedRows::getTransposedStrip(Value thread, Value first) const {
  return Matrix::of(b, transposed, {thread, b.div(first, batch)});
}
