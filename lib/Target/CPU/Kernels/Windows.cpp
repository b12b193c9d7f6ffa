//===- Windows.cpp - What compress and its gradient share -----------------===//

#include "Target/CPU/Kernels/Windows.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nsa;

/// A product may fuse with its addition.
static constexpr auto kTermFlags = arith::FastMathFlags::contract;

/// In f32, a weight goes from memory to all lanes of a vector in one step.
Value Windows::widenWeights(int64_t zeroRows) {
  enum : uint8_t { Offset, Head };
  Type f32 = b.getF32Type();
  Value wide = b.createEmpty({zeroOffset + zeroRows, heads}, f32);
  return b.createGeneric({}, {wide, {Offset, Head}}, [&](ValueRange) -> Value {
    Size offset(b.getLoopIndex(Offset));
    Value row = sizes.min(offset, zeroOffset - 1).value,
          head = b.getLoopIndex(Head);
    Value weight = b.convertFloat(
        tensor::ExtractOp::create(b, w, ValueRange{row, head}), f32);
    return b.mask(weight, sizes.atMost(offset, zeroOffset - 1));
  });
}

Value Windows::findStarts(MutableOperandRange lens, ArrayRef<Size> xShape) {
  auto addSequence = [&](Size sequence, ValueRange state) -> Values {
    Size begin(state[1]), firstRow(state[2]);
    Size length = xShape[leadingDims - 1];
    if (!lens.empty())
      length = windowing.getLength(
          sizes, begin, sizes.readEntry(lens[0].getOperandNumber(), sequence));
    auto addWindow = [&](Size window, ValueRange table) -> Values {
      Size start = sizes.add(begin, sizes.mul(window, windowing.stride));
      return {b.insertSize(start, table[0], sizes.add(firstRow, window))};
    };
    Size count = windowing.countWindows(sizes, length);
    return {b.loop(0, count, state[0], addWindow)[0],
            b.index(sizes.add(begin, length)),
            b.index(sizes.add(firstRow, count))};
  };
  Size sequences = lens.empty() ? sizes.product(xShape.drop_back(3))
                                : sizes.getOperandShape(lens[0]).front();
  // A batch of empty sequences takes no memory, and so may be endless.
  sequences = sizes.select(sizes.equal(rows, 0), 0, sequences);
  Value table = b.createEmpty(sizes.add(rows, 1), b.getIndexType());
  table = b.insertSize(0, table, rows);
  Value zero = b.index(0);
  return b.loop(0, sequences, {table, zero, zero}, addSequence)[0];
}

/// For each group of tokens, the last window that starts in it or before it,
/// or else the first window.
Value Windows::tabulateLastRows(const Size &tokens) {
  Size groups = sizes.countGroups(tokens, groupSize);
  auto addWindow = [&](Size row, ValueRange table) -> Values {
    auto findGroup = [&](const Size &window) {
      return sizes.div(getStart(window), groupSize);
    };
    Size next = sizes.add(row, 1);
    Condition isLast = sizes.equal(next, rows);
    Size begin = sizes.select(sizes.equal(row, 0), 0, findGroup(row));
    Size end = sizes.select(isLast, groups,
                            findGroup(sizes.select(isLast, row, next)));
    return b.loop(begin, end, table,
                  [&](Size group, ValueRange table) -> Values {
                    return {b.insertSize(row, table[0], group)};
                  });
  };
  Value table = b.createEmpty(groups, b.getIndexType());
  return b.loop(0, rows, table, addWindow)[0];
}

Size Windows::findLastRow(Value lastRows, const Size &token) {
  Value group = b.div(token, groupSize);
  Size last = b.extractSize(lastRows, group);
  Condition hasBegun = sizes.atMost(getStart(last), token);
  return sizes.select(hasBegun, last, sizes.sub(last, 1));
}

SmallVector<Indexed> Windows::indexStarts(int loop) {
  return {{b.extractRows(starts, 0, rows), {loop}},
          {b.extractRows(starts, 1, rows), {loop}}};
}

Value Windows::readToken(ValueRange bounds, Value offset, Value head,
                         Value channel) {
  Value token = cpu::WindowRowOp::create(b, bounds[0], offset, bounds[1],
                                         windowing.blockSize);
  return tensor::ExtractOp::create(b, x, ValueRange{token, head, channel});
}

Value Windows::multiply(Value lhs, Value rhs) {
  lhs = b.convertFloat(lhs, b.getF32Type());
  rhs = b.convertFloat(rhs, b.getF32Type());
  return arith::MulFOp::create(b, lhs, rhs, kTermFlags);
}

Value Windows::add(Value lhs, Value rhs) {
  return arith::AddFOp::create(b, lhs, rhs, kTermFlags);
}

Value Windows::sumProducts(ArrayRef<Indexed> inputs, ArrayRef<Size> shape,
                           ArrayRef<int> loops, Factors getFactors) {
  Indexed zeros(b.createZeros(shape, b.getF64Type()), loops);
  return b.createGeneric(inputs, zeros, [&](ValueRange elements) -> Value {
    auto [lhs, rhs] = getFactors(elements);
    return cpu::AccumulateOp::create(b, elements.back(), multiply(lhs, rhs));
  });
}

Value Windows::round(Value sums, ArrayRef<Size> shape) {
  return b.createGeneric(
      Indexed(sums), Indexed(b.createEmpty(shape, elementType)),
      [&](ValueRange sum) { return b.roundResult(sum.front(), elementType); });
}
