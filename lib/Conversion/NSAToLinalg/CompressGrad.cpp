//===- CompressGrad.cpp - The gradient of compress as linalg --------------===//

#include "Conversion/NSAToLinalg/GradientSweep.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::nsa;

static Value differentiateWeights(Windows &windows, Value dy,
                                  ArrayRef<Size> shape) {
  // The order in which the tokens lie in memory.
  enum : uint8_t { Row, Offset, Head, Channel };
  Lowering &lowering = windows.lowering;
  auto getFactors = [&](ValueRange elements) {
    Value offset = lowering.getIndex(Offset), head = lowering.getIndex(Head);
    Value channel = lowering.getIndex(Channel);
    return std::pair(windows.readToken(elements[0], offset, head, channel),
                     elements[1]);
  };
  return windows.sumProducts(
      {{windows.starts, {Row}}, {dy, {Row, Head, Channel}}}, shape,
      {Offset, Head}, getFactors);
}

static Value differentiateTokens(Windows &windows, Value dy,
                                 ArrayRef<Size> shape) {
  enum : uint8_t { Token, Head, Channel, Overlap };
  Lowering &lowering = windows.lowering;
  ImplicitLocOpBuilder &b = lowering.b;
  Value weights = windows.widenWeights();
  Value lastRows = windows.tabulateLastRows(shape.front());

  // A token lies in some of the last few windows that start at or before it.
  auto getFactors = [&](ValueRange) {
    Size token(lowering.getIndex(Token)), overlap(lowering.getIndex(Overlap));
    Value head = lowering.getIndex(Head), channel = lowering.getIndex(Channel);
    Size row = lowering.sub(windows.findLastRow(lastRows, token), overlap);
    Condition exists = lowering.atMost(0, row);
    row = lowering.select(exists, row, 0);
    Size offset = lowering.sub(token, windows.getStart(row));
    Condition covers = lowering.both(
        exists, lowering.atMost(offset, windows.windowing.blockSize - 1));
    offset = lowering.select(covers, offset, windows.zeroOffset);
    Value weight =
        tensor::ExtractOp::create(b, weights, ValueRange{offset.value, head});

    // The gradient is masked too, as 0 times NaN would be NaN. One mask serves
    // two bf16 elements before they are unpacked.
    Value gradient =
        tensor::ExtractOp::create(b, dy, ValueRange{row.value, head, channel});
    if (!windows.elementType.isBF16())
      gradient = lowering.convertFloat(gradient, b.getF32Type());
    return std::pair(lowering.mask(gradient, covers), weight);
  };
  return windows.sumProducts(
      lowering.createRange(Overlap, windows.windowing.countOverlaps()), shape,
      {Token, Head, Channel}, getFactors);
}

/// Fusing with such a user saves more traffic than the sweep would.
static bool feedsOneMap(Value tensor) {
  if (!tensor.hasOneUse())
    return false;
  Operation *user = *tensor.user_begin();
  auto structured = dyn_cast<linalg::LinalgOp>(user);
  return structured ? structured.isAllParallelLoops()
                    : user->hasTrait<OpTrait::Elementwise>();
}

SmallVector<Value> nsa::lowerToLinalg(CompressGradOp op, Lowering &lowering) {
  Shape dyShape = lowering.getOperandShape(op.getDyMutable());
  Shape dxShape = lowering.getResultShape(0);
  Shape dwShape = lowering.getResultShape(1);
  bool needsDx = !op.getDx().use_empty(), needsDw = !op.getDw().use_empty();
  auto skip = [&](bool isNeeded, ArrayRef<Size> shape) {
    Type elementType = getElementTypeOrSelf(op.getX());
    return isNeeded ? lowering.createZeros(shape, elementType)
                    : lowering.createEmpty(shape, elementType);
  };
  auto buildZeros = [&]() -> SmallVector<Value> {
    return {skip(needsDx, dxShape), skip(needsDw, dwShape)};
  };

  auto buildSums = [&]() -> SmallVector<Value> {
    Windows windows(op, lowering, dyShape);
    Value dy = windows.flatten(op.getDy());
    Shape flatShape = windows.flatten(dxShape);
    if (needsDx && needsDw && canSweep(windows.windowing) &&
        !feedsOneMap(op.getDx())) {
      auto [dx, dw] = sweepGradients(windows, dy, flatShape);
      return {lowering.splitDim(dx, 0, dxShape), dw};
    }
    return {needsDx
                ? lowering.splitDim(differentiateTokens(windows, dy, flatShape),
                                    0, dxShape)
                : skip(needsDx, dxShape),
            needsDw ? differentiateWeights(windows, dy, dwShape)
                    : skip(needsDw, dwShape)};
  };

  // The sums read the tables of windows even for a token that lies in none.
  Condition isEmpty = lowering.isEmpty(dxShape);
  return lowering.choose(lowering.either(isEmpty, lowering.isEmpty(dyShape)),
                         buildZeros, buildSums);
}
