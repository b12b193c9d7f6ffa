//===- FillDiagonal.cpp - Launching fill-diagonal -------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/DeviceView.h"

using namespace mlir;
using namespace mlir::nsa;

AscendSupport FillDiagonalV2Op::getAscendSupport() {
  StringRef all = "f16, bf16, f32, f64, i1, i8, ui8, i16, i32, i64";
  return {{all, all, all, "f16, f32, f64, i1, i8, ui8, i16, i32, i64"},
          {{kRank, Limit::AtMost, ascend::kMaxLaunchRank}}};
}

/// aclnnInplaceFillDiagonal would round the value through f32, and is
/// documented only for matrices.
void FillDiagonalV2Op::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                     ArrayRef<DeviceResult> results) {
  DeviceView y(host, results.front()), value(host, operands.getValue());
  host.b.unless(host.isEmpty(y.getSizes()), [&] {
    Diagonal diagonal = getDiagonal(host, y.getSizes(), getWrap());
    y.mergeLeading()
        .slice(0, 0, diagonal.count, diagonal.step)
        .assign(value.reshape({}));
  });
}
