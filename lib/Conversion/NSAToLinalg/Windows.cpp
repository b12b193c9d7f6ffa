//===- Windows.cpp - What compress and its gradient share -----------------===//

#include "Conversion/NSAToLinalg/Windows.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nsa;

using Indexed = Lowering::Indexed;

/// A product may fuse with its addition, and a subnormal result may be flushed.
static constexpr arith::FastMathFlags kTermFlags =
    arith::FastMathFlags::contract | arith::FastMathFlags::afn;

/// In f32, a weight goes from memory to all lanes of a vector in one step.
Value Windows::widenWeights(int64_t zeroRows) {
  enum : uint8_t { Offset, Head };
  Type f32 = b.getF32Type();
  Value wide = lowering.createEmpty({zeroOffset + zeroRows, heads}, f32);
  return lowering.createGeneric(
      {}, {wide, {Offset, Head}}, [&](ValueRange) -> Value {
        Size offset(lowering.getIndex(Offset));
        Value row = lowering.min(offset, zeroOffset - 1).value,
              head = lowering.getIndex(Head);
        Value weight = lowering.convertFloat(
            tensor::ExtractOp::create(b, w, ValueRange{row, head}), f32);
        return lowering.mask(weight, lowering.atMost(offset, zeroOffset - 1));
      });
}

Value Windows::findStarts(MutableOperandRange lens, ArrayRef<Size> xShape) {
  auto addSequence = [&](Size sequence,
                         ValueRange state) -> SmallVector<Value> {
    Size begin(state[1]), firstRow(state[2]);
    Size length = xShape[leadingDims - 1];
    if (!lens.empty())
      length = windowing.getLength(
          lowering, begin,
          lowering.readEntry(lens[0].getOperandNumber(), sequence.value));
    auto addWindow = [&](Size window, ValueRange table) -> SmallVector<Value> {
      Size start = lowering.add(begin, lowering.mul(window, windowing.stride));
      return {
          lowering.insertSize(start, table[0], lowering.add(firstRow, window))};
    };
    Size count = windowing.countWindows(lowering, length);
    return {lowering.createLoop(0, count, state[0], addWindow)[0],
            lowering.materialize(lowering.add(begin, length)),
            lowering.materialize(lowering.add(firstRow, count))};
  };
  Size sequences = lens.empty() ? lowering.product(xShape.drop_back(3))
                                : lowering.getOperandShape(lens[0]).front();
  // A batch of empty sequences takes no memory, and so may be endless.
  sequences = lowering.select(lowering.equal(rows, 0), 0, sequences);
  Value table = lowering.createEmpty(rows, b.getIndexType());
  Value zero = lowering.materialize(Size(0));
  return lowering.createLoop(0, sequences, {table, zero, zero}, addSequence)[0];
}

/// For each group of tokens, the last window that starts in it or before it,
/// or else the first window.
Value Windows::tabulateLastRows(const Size &tokens) {
  Size groups = lowering.countGroups(tokens, groupSize);
  auto addWindow = [&](Size row, ValueRange table) -> SmallVector<Value> {
    auto findGroup = [&](const Size &window) {
      return lowering.div(getStart(window), groupSize);
    };
    Size next = lowering.add(row, 1);
    Condition isLast = lowering.equal(next, rows);
    Size begin = lowering.select(lowering.equal(row, 0), 0, findGroup(row));
    Size end = lowering.select(isLast, groups,
                               findGroup(lowering.select(isLast, row, next)));
    return lowering.createLoop(
        begin, end, table,
        [&](Size group, ValueRange table) -> SmallVector<Value> {
          return {lowering.insertSize(row, table[0], group)};
        });
  };
  Value table = lowering.createEmpty(groups, b.getIndexType());
  return lowering.createLoop(0, rows, table, addWindow)[0];
}

Size Windows::findLastRow(Value lastRows, const Size &token) {
  Size group(arith::DivUIOp::create(b, token.value,
                                    lowering.materialize(Size(groupSize))));
  Size last = lowering.extractSize(lastRows, group);
  Condition hasBegun = lowering.atMost(getStart(last), token);
  return lowering.select(hasBegun, last, lowering.sub(last, 1));
}

Value Windows::readToken(Value start, Value offset, Value head, Value channel) {
  Value token = arith::AddIOp::create(b, start, offset);
  return tensor::ExtractOp::create(b, x, ValueRange{token, head, channel});
}

Value Windows::multiply(Value lhs, Value rhs) {
  lhs = lowering.convertFloat(lhs, b.getF32Type());
  rhs = lowering.convertFloat(rhs, b.getF32Type());
  return arith::MulFOp::create(b, lhs, rhs, kTermFlags);
}

Value Windows::add(Value lhs, Value rhs) {
  return arith::AddFOp::create(b, lhs, rhs, kTermFlags);
}

/// f64 is accurate for any number of terms. The flags let a later pass reorder
/// the sum and add short runs of it in f32.
Value Windows::accumulate(Value sum, Value term) {
  return arith::AddFOp::create(b, sum,
                               lowering.convertFloat(term, sum.getType()),
                               kTermFlags | arith::FastMathFlags::reassoc);
}

Value Windows::sumProducts(ArrayRef<Indexed> inputs, ArrayRef<Size> shape,
                           ArrayRef<int> loops, Factors getFactors) {
  Indexed zeros = {lowering.createZeros(shape, b.getF64Type()),
                   llvm::to_vector<4>(loops)};
  Value sums = lowering.createGeneric(inputs, zeros, [&](ValueRange elements) {
    auto [lhs, rhs] = getFactors(elements);
    return accumulate(elements.back(), multiply(lhs, rhs));
  });

  auto all = llvm::to_vector<4>(llvm::seq<int>(shape.size()));
  return lowering.createGeneric(
      Indexed{sums, all}, {lowering.createEmpty(shape, elementType), all},
      [&](ValueRange sum) {
        return lowering.convertFloat(sum.front(), elementType);
      });
}
