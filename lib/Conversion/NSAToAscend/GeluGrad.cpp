//===- GeluGrad.cpp - Launching the GELU gradient -------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"

using namespace mlir;
using namespace mlir::nsa;

AscendSupport GeluGradV2Op::getAscendSupport() {
  return {{kFloatTypes, kFloatTypes, kFloatTypes, "f16, f32"},
          {{kRank, Limit::AtMost, ascend::kMaxLaunchRank}}};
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
