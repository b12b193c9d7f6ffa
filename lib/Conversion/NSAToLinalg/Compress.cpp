//===- Compress.cpp - Compress as linalg ----------------------------------===//

#include "Conversion/NSAToLinalg/Windows.h"

using namespace mlir;
using namespace mlir::nsa;

SmallVector<Value> nsa::lowerToLinalg(CompressOp op, Lowering &lowering) {
  enum : uint8_t { Row, Head, Channel, Offset };
  Shape shape = lowering.getResultShape();
  Windows windows(op, lowering, shape);
  Value weights = windows.widenWeights();
  auto getFactors = [&](ValueRange elements) {
    Value head = lowering.getIndex(Head), channel = lowering.getIndex(Channel);
    Value offset = lowering.getIndex(Offset);
    Value token = windows.readToken(elements[0], offset, head, channel);
    Value weight = tensor::ExtractOp::create(lowering.b, weights,
                                             ValueRange{offset, head});
    return std::pair(token, weight);
  };
  Value y = windows.sumProducts(
      {{windows.starts, {Row}},
       lowering.createRange(Offset, windows.windowing.blockSize)},
      windows.flatten(shape), {Row, Head, Channel}, getFactors);
  return {lowering.splitDim(y, 0, shape)};
}
