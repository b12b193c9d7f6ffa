//===- CompressGrad.cpp - The kernels of the compress gradient ------------===//
//
// GradientSweep.h gives both gradients in one pass. Otherwise each has its own:
//
//   parallel for each token t, head n and vector of channels d:
//     dx[t, n, d] = sum over the windows r around t
//                   of dy[r, n, d] * w[t - starts[r], n]
//   parallel for each run of windows, into a partial sum of its own:
//     dw[k, n] += sum over r and d of x[starts[r] + k, n, d] * dy[r, n, d]
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Kernels/GradientSweep.h"
#include "Target/CPU/Tensors/Reductions.h"

using namespace mlir;
using namespace mlir::nsa;

static Value differentiateWeights(Windows &windows, Value dy,
                                  ArrayRef<Size> shape) {
  // The order in which the tokens lie in memory.
  enum : uint8_t { Row, Offset, Head, Channel };
  KernelBuilder &b = windows.b;
  auto getFactors = [&](ValueRange elements) {
    Value offset = b.getLoopIndex(Offset), head = b.getLoopIndex(Head);
    Value channel = b.getLoopIndex(Channel);
    return std::pair(windows.readToken(elements, offset, head, channel),
                     elements[2]);
  };
  SmallVector<Indexed> inputs = windows.indexStarts(Row);
  inputs.push_back({dy, {Row, Head, Channel}});
  Value sums = windows.sumProducts(inputs, shape, {Offset, Head}, getFactors);
  return windows.round(sumInParts(sums.getDefiningOp<linalg::LinalgOp>()),
                       shape);
}

static Value differentiateTokens(Windows &windows, Value dy,
                                 ArrayRef<Size> shape) {
  enum : uint8_t { Token, Head, Channel, Overlap };
  KernelEvaluator &sizes = windows.sizes;
  KernelBuilder &b = sizes.b;
  Value weights = windows.widenWeights();
  Value lastRows = windows.tabulateLastRows(shape.front());

  // A token lies in some of the last few windows that start at or before it.
  auto getFactors = [&](ValueRange) {
    Size token(b.getLoopIndex(Token)), overlap(b.getLoopIndex(Overlap));
    Value head = b.getLoopIndex(Head), channel = b.getLoopIndex(Channel);
    Size row = sizes.sub(windows.findLastRow(lastRows, token), overlap);
    Condition exists = sizes.atMost(0, row);
    row = sizes.select(exists, row, 0);
    Size offset = sizes.sub(token, windows.getStart(row));
    Condition covers = sizes.both(
        exists, sizes.atMost(offset, windows.windowing.blockSize - 1));
    offset = sizes.select(covers, offset, windows.zeroOffset);
    Value weight =
        tensor::ExtractOp::create(b, weights, ValueRange{offset.value, head});

    // The gradient is masked too, as 0 times NaN would be NaN. One mask serves
    // two bf16 elements before they are unpacked.
    Value gradient =
        tensor::ExtractOp::create(b, dy, ValueRange{row.value, head, channel});
    if (!windows.elementType.isBF16())
      gradient = b.convertFloat(gradient, b.getF32Type());
    return std::pair(b.mask(gradient, covers), weight);
  };
  Value sums = windows.sumProducts(
      b.createRange(Overlap, windows.windowing.countOverlaps()), shape,
      {Token, Head, Channel}, getFactors);
  return windows.round(sums, shape);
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

Values CompressGradOp::buildCPUKernel(KernelBuilder &b,
                                      KernelEvaluator &sizes) {
  Shape dyShape = sizes.getOperandShape(getDyMutable());
  Shape dxShape = sizes.getResultShape(0);
  Shape dwShape = sizes.getResultShape(1);
  bool needsDx = !getDx().use_empty(), needsDw = !getDw().use_empty();
  auto skip = [&](bool isNeeded, ArrayRef<Size> shape) {
    Type elementType = getElementTypeOrSelf(getX());
    return isNeeded ? b.createZeros(shape, elementType)
                    : b.createEmpty(shape, elementType);
  };
  auto buildZeros = [&]() -> Values {
    return {skip(needsDx, dxShape), skip(needsDw, dwShape)};
  };

  auto buildSums = [&]() -> Values {
    Windows windows(*this, sizes, dyShape);
    Value dy = windows.flatten(getDy());
    Shape flatShape = windows.flatten(dxShape);
    if (needsDx && needsDw && canSweep(windows.windowing) &&
        !feedsOneMap(getDx())) {
      auto [dx, dw] = sweepGradients(windows, dy, flatShape);
      return {b.splitDim(dx, 0, dxShape), dw};
    }
    return {needsDx ? b.splitDim(differentiateTokens(windows, dy, flatShape), 0,
                                 dxShape)
                    : skip(needsDx, dxShape),
            needsDw ? differentiateWeights(windows, dy, dwShape)
                    : skip(needsDw, dwShape)};
  };

  // The sums read the tables of windows even for a token that lies in none.
  Condition isEmpty = sizes.isEmpty(dxShape);
  return b.choose(sizes.either(isEmpty, sizes.isEmpty(dyShape)), buildZeros,
                  buildSums);
}
