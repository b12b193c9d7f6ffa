//===- GeluGrad.cpp - Launching the GELU gradient -------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"

using namespace mlir;
using namespace mlir::nsa;

AscendSupport GeluGradV2Op::getAscendSupport() {
  static constexpr Quantity kRank{
      "the rank", [](ShapeEvaluator &, Operation *op) {
        return getHighestRank({op->getOperand(0).getType(),
                               op->getOperand(1).getType(),
                               op->getResult(0).getType()});
      }};
  Limit limit{kRank, Limit::AtMost, ascend::kMaxLaunchRank};
  return {{kFloatTypes, kFloatTypes, kFloatTypes, "f16, f32"}, {limit}};
}

void GeluGradV2Op::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                 ArrayRef<DeviceResult> results) {
  const DeviceResult &dx = results.front();
  host.b.unless(host.isEmpty(dx.shape), [&] {
    host.launch<ascend::GeluBackwardOp>(operands.getDy(), operands.getX(),
                                        dx.tensor,
                                        getApproximate() == Approximate::Tanh);
  });
}
