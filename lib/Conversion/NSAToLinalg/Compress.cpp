//===- Compress.cpp - Compress and its gradient as linalg -----------------===//
//
// Every layout is viewed as [T, N, D], with a table of the token at which each
// window starts. Each result element is then a sum that reads its own terms, so
// nothing is scattered and no two threads write one element.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Shape/Compress.h"

#include "Conversion/NSAToLinalg/Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

using Indexed = Lowering::Indexed;

namespace {
/// The windows of one op over its tokens.
class Windows {
public:
  /// `rowShape` is the shape that has a row for each window.
  template <typename OpT>
  Windows(OpT op, Lowering &lowering, ArrayRef<Size> rowShape)
      : lowering(lowering), b(lowering.b), windowing(Windowing::of(op)),
        elementType(getElementTypeOrSelf(op.getX())),
        leadingDims(rowShape.size() - 2),
        zeroOffset(std::min(windowing.blockSize, INT64_MAX - 1)),
        x(flatten(op.getX())), w(widenWeights(op.getW(), rowShape.end()[-2])),
        rows(lowering.product(rowShape.drop_back(2))),
        starts(findStarts(op.getLensMutable(),
                          lowering.getOperandShape(op.getXMutable()))) {}

  Value compress(ArrayRef<Size> shape);
  Value differentiateTokens(Value dy, ArrayRef<Size> shape);
  Value differentiateWeights(Value dy, ArrayRef<Size> shape);

private:
  Value flatten(Value tensor) {
    return lowering.mergeDims(tensor, 0, leadingDims);
  }
  Shape flatten(ArrayRef<Size> shape) {
    Shape flat = {lowering.product(shape.take_front(leadingDims))};
    llvm::append_range(flat, shape.drop_front(leadingDims));
    return flat;
  }

  Value widenWeights(Value weights, const Size &heads);
  Value mask(Value element, Value isKept);
  Value findStarts(MutableOperandRange lens, ArrayRef<Size> xShape);
  Value findLastRows(const Size &tokens, int64_t groupSize);

  Value readToken(Value start, Value offset, Value head, Value channel);

  using Factors = function_ref<std::pair<Value, Value>(ValueRange)>;
  Value sumProducts(ArrayRef<Indexed> inputs, ArrayRef<Size> shape,
                    ArrayRef<int> loops, Factors getFactors);

  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  Windowing windowing;
  Type elementType;
  unsigned leadingDims;
  /// The row of zeros that follows the weights in `w`. The largest block size
  /// would leave it no room, but fits in no memory either.
  int64_t zeroOffset;
  Value x, w;
  Size rows;
  /// For each window, its first token.
  Value starts;
};
} // namespace

/// In f32, a weight goes from memory to all lanes of a vector in one step.
Value Windows::widenWeights(Value weights, const Size &heads) {
  enum : uint8_t { Offset, Head };
  Type f32 = b.getF32Type();
  Value wide = lowering.createEmpty({zeroOffset + 1, heads}, f32);
  return lowering.createGeneric(
      {}, {wide, {Offset, Head}}, [&](ValueRange) -> Value {
        Size offset(lowering.getIndex(Offset));
        Value row = lowering.min(offset, zeroOffset - 1).value,
              head = lowering.getIndex(Head);
        Value weight = lowering.convertFloat(
            tensor::ExtractOp::create(b, weights, ValueRange{row, head}), f32);
        return mask(weight, lowering.atMost(offset, zeroOffset - 1).value);
      });
}

Value Windows::mask(Value element, Value isKept) {
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(element.getType()));
  return arith::SelectOp::create(b, isKept, element, zero);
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
Value Windows::findLastRows(const Size &tokens, int64_t groupSize) {
  Size groups = lowering.countGroups(tokens, groupSize);
  auto addWindow = [&](Size row, ValueRange table) -> SmallVector<Value> {
    auto findGroup = [&](const Size &window) {
      return lowering.div(lowering.extractSize(starts, window), groupSize);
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

Value Windows::readToken(Value start, Value offset, Value head, Value channel) {
  Value token = arith::AddIOp::create(b, start, offset);
  return tensor::ExtractOp::create(b, x, ValueRange{token, head, channel});
}

/// Sums f32 products in f64, which is accurate for any number of terms. The
/// flags let a later pass reorder the sum and add short runs of it in f32.
Value Windows::sumProducts(ArrayRef<Indexed> inputs, ArrayRef<Size> shape,
                           ArrayRef<int> loops, Factors getFactors) {
  using arith::FastMathFlags;
  Type f32 = b.getF32Type(), f64 = b.getF64Type();
  Indexed zeros = {lowering.createZeros(shape, f64), llvm::to_vector<4>(loops)};
  Value sums = lowering.createGeneric(inputs, zeros, [&](ValueRange elements) {
    auto [lhs, rhs] = getFactors(elements);
    lhs = lowering.convertFloat(lhs, f32);
    rhs = lowering.convertFloat(rhs, f32);
    Value product = arith::MulFOp::create(b, lhs, rhs, FastMathFlags::contract);
    return arith::AddFOp::create(
        b, elements.back(), lowering.convertFloat(product, f64),
        FastMathFlags::reassoc | FastMathFlags::contract | FastMathFlags::afn);
  });

  auto all = llvm::to_vector<4>(llvm::seq<int>(shape.size()));
  return lowering.createGeneric(
      Indexed{sums, all}, {lowering.createEmpty(shape, elementType), all},
      [&](ValueRange sum) {
        return lowering.convertFloat(sum.front(), elementType);
      });
}

Value Windows::compress(ArrayRef<Size> shape) {
  enum : uint8_t { Row, Head, Channel, Offset };
  Value y = sumProducts(
      {{starts, {Row}}, lowering.createRange(Offset, windowing.blockSize)},
      flatten(shape), {Row, Head, Channel}, [&](ValueRange elements) {
        Value head = lowering.getIndex(Head);
        Value channel = lowering.getIndex(Channel);
        Value offset = lowering.getIndex(Offset);
        Value token = readToken(elements[0], offset, head, channel);
        Value weight =
            tensor::ExtractOp::create(b, w, ValueRange{offset, head});
        return std::pair(token, weight);
      });
  return lowering.splitDim(y, 0, shape);
}

Value Windows::differentiateWeights(Value dy, ArrayRef<Size> shape) {
  // The order in which the tokens lie in memory.
  enum : uint8_t { Row, Offset, Head, Channel };
  return sumProducts({{starts, {Row}}, {flatten(dy), {Row, Head, Channel}}},
                     shape, {Offset, Head}, [&](ValueRange elements) {
                       Value offset = lowering.getIndex(Offset);
                       Value head = lowering.getIndex(Head);
                       Value channel = lowering.getIndex(Channel);
                       return std::pair(
                           readToken(elements[0], offset, head, channel),
                           elements[1]);
                     });
}

Value Windows::differentiateTokens(Value dy, ArrayRef<Size> shape) {
  enum : uint8_t { Token, Head, Channel, Overlap };
  // No two windows start within one group.
  int64_t groupSize = std::min(windowing.stride, windowing.blockSize);
  Shape flatShape = flatten(shape);
  Value lastRows = findLastRows(flatShape.front(), groupSize);
  Value flatDy = flatten(dy);

  // A token lies in some of the last few windows that start at or before it.
  auto getFactors = [&](ValueRange) {
    Size token(lowering.getIndex(Token)), overlap(lowering.getIndex(Overlap));
    Value head = lowering.getIndex(Head), channel = lowering.getIndex(Channel);
    Size group(arith::DivUIOp::create(b, token.value,
                                      lowering.materialize(Size(groupSize))));
    Size last = lowering.extractSize(lastRows, group);
    Condition hasBegun =
        lowering.atMost(lowering.extractSize(starts, last), token);
    last = lowering.select(hasBegun, last, lowering.sub(last, 1));

    Size row = lowering.sub(last, overlap);
    Condition exists = lowering.atMost(0, row);
    row = lowering.select(exists, row, 0);
    Size offset = lowering.sub(token, lowering.extractSize(starts, row));
    Condition reaches = lowering.atMost(offset, windowing.blockSize - 1);
    Value covers = arith::AndIOp::create(b, exists.value, reaches.value);
    offset = lowering.select(Condition(covers), offset, zeroOffset);
    Value weight =
        tensor::ExtractOp::create(b, w, ValueRange{offset.value, head});

    // The gradient is masked too, as 0 times NaN would be NaN. One mask serves
    // two bf16 elements before they are unpacked.
    Value gradient = tensor::ExtractOp::create(
        b, flatDy, ValueRange{row.value, head, channel});
    if (!elementType.isBF16())
      gradient = lowering.convertFloat(gradient, b.getF32Type());
    return std::pair(mask(gradient, covers), weight);
  };
  int64_t overlaps =
      llvm::divideCeilSigned(windowing.blockSize, windowing.stride);

  Value dx = sumProducts(lowering.createRange(Overlap, overlaps), flatShape,
                         {Token, Head, Channel}, getFactors);
  return lowering.splitDim(dx, 0, shape);
}

SmallVector<Value> nsa::lowerToLinalg(CompressOp op, Lowering &lowering) {
  Shape shape = lowering.getResultShape();
  return {Windows(op, lowering, shape).compress(shape)};
}

SmallVector<Value> nsa::lowerToLinalg(CompressGradOp op, Lowering &lowering) {
  Shape dyShape = lowering.getOperandShape(op.getDyMutable());
  Shape dxShape = lowering.getResultShape(0);
  Shape dwShape = lowering.getResultShape(1);
  Type elementType = getElementTypeOrSelf(op.getX());

  auto build = [&](bool hasTerms) -> SmallVector<Value> {
    std::optional<Windows> windows;
    if (hasTerms)
      windows.emplace(op, lowering, dyShape);
    auto skip = [&](Value result, ArrayRef<Size> shape) {
      return result.use_empty() ? lowering.createEmpty(shape, elementType)
                                : lowering.createZeros(shape, elementType);
    };
    return {hasTerms && !op.getDx().use_empty()
                ? windows->differentiateTokens(op.getDy(), dxShape)
                : skip(op.getDx(), dxShape),
            hasTerms && !op.getDw().use_empty()
                ? windows->differentiateWeights(op.getDy(), dwShape)
                : skip(op.getDw(), dwShape)};
  };

  // The sum for dx reads a row of dy even where it masks the term.
  Condition isEmpty = lowering.isEmpty(dxShape);
  return lowering.choose(
      lowering.either(isEmpty, lowering.isEmpty(dyShape)),
      [&] { return build(false); }, [&] { return build(true); });
}
