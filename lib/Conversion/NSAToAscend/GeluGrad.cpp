//===- GeluGrad.cpp - Launching the GELU gradient -------------------------===//

#include "Conversion/NSAToAscend/Operators.h"

using namespace mlir;
using namespace mlir::nsa;

void nsa::lowerToAscend(HostCodeBuilder &host, GeluGradV2Op op,
                        GeluGradV2Op::Adaptor operands,
                        ArrayRef<Output> results) {
  const Output &dx = results.front();
  host.unless(host.isEmpty(dx.shape), [&] {
    host.launch<ascend::GeluBackwardOp>(
        operands.getDy(), operands.getX(), dx.tensor,
        op.getApproximate() == Approximate::Tanh);
  });
}
