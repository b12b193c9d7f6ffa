//===- FillDiagonal.cpp - Launching fill-diagonal -------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"

using namespace mlir;
using namespace mlir::nsa;

AscendSupport FillDiagonalV2Op::getAscendSupport() {
  // The rank of the value to fill with never reaches CANN.
  static constexpr Quantity kRank{
      "the rank", [](ShapeEvaluator &, Operation *op) {
        return getHighestRank(
            {op->getOperand(0).getType(), op->getResult(0).getType()});
      }};
  Limit limit{kRank, Limit::AtMost, ascend::kMaxLaunchRank};
  StringRef all = "f16, bf16, f32, f64, i1, i8, ui8, i16, i32, i64";
  return {{all, all, all, "f16, f32, f64, i1, i8, ui8, i16, i32, i64"},
          {limit}};
}

/// aclnnInplaceFillDiagonal would round the value through f32, and is
/// documented only for matrices.
void FillDiagonalV2Op::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                     ArrayRef<DeviceResult> results) {
  const DeviceResult &y = results.front();
  host.b.unless(host.isEmpty(y.shape), [&] {
    host.copy(operands.getX(), y.tensor);
    Diagonal diagonal = getDiagonal(host, y.shape, getWrap());
    Value target = host.viewWithStep(y.tensor, diagonal.count, diagonal.step);
    host.launch<ascend::InplaceCopyOp>(
        target, host.view(operands.getValue(), 0, Size(1)));
  });
}
