//===- Compress.cpp - The kernel of compress ------------------------------===//
//
//   parallel for each window r, head n and vector of channels d:
//     y[r, n, d] = sum over k of x[starts[r] + k, n, d] * w[k, n]
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Kernels/Windows.h"

using namespace mlir;
using namespace mlir::nsa;

Values CompressOp::buildCPUKernel(KernelBuilder &b, KernelEvaluator &sizes) {
  enum : uint8_t { Row, Head, Channel, Offset };
  Shape shape = sizes.getResultShape();
  Windows windows(*this, sizes, shape);
  Value weights = windows.widenWeights();
  auto getFactors = [&](ValueRange elements) {
    Value head = b.getLoopIndex(Head), channel = b.getLoopIndex(Channel);
    Value offset = b.getLoopIndex(Offset);
    Value token = windows.readToken(elements, offset, head, channel);
    Value weight =
        tensor::ExtractOp::create(b, weights, ValueRange{offset, head});
    return std::pair(token, weight);
  };
  SmallVector<Indexed> inputs = windows.indexStarts(Row);
  inputs.push_back(b.createRange(Offset, windows.windowing.blockSize));
  Shape flat = windows.flatten(shape);
  Value sums =
      windows.sumProducts(inputs, flat, {Row, Head, Channel}, getFactors);
  return {b.splitDim(windows.round(sums, flat), 0, shape)};
}
