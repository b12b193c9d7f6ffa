//===- FillDiagonal.cpp - Launching fill-diagonal -------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nsa;

/// The value of `op`, where aclnnInplaceFillDiagonal gives the same bits. That
/// call takes a host scalar, rounds it to f32, and may time out above 2 GiB.
static std::optional<float> getValueForAclnn(FillDiagonalV2Op op,
                                             TensorType type) {
  Attribute constant;
  matchPattern(op.getValue(), m_Constant(&constant));
  DenseElementsAttr value = ascend::getDenseElements(constant);
  Type element = type.getElementType();
  if (!value || !type.hasStaticShape() ||
      type.getNumElements() > (2LL << 30) / ascend::getElementSize(element))
    return std::nullopt;
  if (auto integer = dyn_cast<IntegerType>(element)) {
    APInt bits = *value.value_begin<APInt>();
    if (integer.getWidth() > 16)
      return std::nullopt;
    bool isUnsigned = integer.isUnsigned() || integer.getWidth() == 1;
    return (isUnsigned ? bits.zext(64) : bits).getSExtValue();
  }
  APFloat number = *value.value_begin<APFloat>();
  if (element.isF64() || number.isNaN() || number.isDenormal())
    return std::nullopt;
  return number.convertToFloat();
}

AscendSupport FillDiagonalV2Op::getAscendSupport() {
  // The rank of the value to fill with never reaches CANN.
  static constexpr Quantity kRank{
      "the rank", [](ShapeEvaluator &, Operation *op) {
        return getHighestRank(
            {op->getOperand(0).getType(), op->getResult(0).getType()});
      }};
  static constexpr Limit kLimit{kRank, Limit::AtMost, ascend::kMaxLaunchRank,
                                Limit::Enforced};
  StringRef all = "f16, bf16, f32, f64, i1, i8, ui8, i16, i32, i64";
  return {{all, all, all, "f16, f32, f64, i1, i8, ui8, i16, i32, i64"}, kLimit};
}

void FillDiagonalV2Op::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                     ArrayRef<DeviceResult> results) {
  const DeviceResult &y = results.front();
  host.b.unless(host.isEmpty(y.shape), [&] {
    host.copy(operands.getX(), y.tensor);
    if (std::optional<float> value =
            getValueForAclnn(*this, ascend::getContents(y.tensor)))
      return host.launch<ascend::FillDiagonalOp>(y.tensor, APFloat(*value),
                                                 getWrap());
    Diagonal diagonal = getDiagonal(host, y.shape, getWrap());
    Value target = host.viewWithStep(y.tensor, diagonal.count, diagonal.step);
    host.launch<ascend::InplaceCopyOp>(
        target, host.view(operands.getValue(), 0, Size(1)));
  });
}
