//===- ArithmeticPatterns.cpp - From linalg, arith and math to ascend -----===//

#include "Conversion/NSAToAscend/Patterns.h"
#include "Conversion/NSAToAscend/Tensors/Elementwise.h"
#include "Conversion/NSAToAscend/Tensors/Linalg.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct LinalgLowering final : OpInterfaceConversionPattern<linalg::LinalgOp> {
  using OpInterfaceConversionPattern::OpInterfaceConversionPattern;

  LogicalResult
  matchAndRewrite(linalg::LinalgOp op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    CodeBuilder b(op.getLoc(), rewriter);
    HostCodeBuilder host(b, op, operands);
    runUpstreamRule(host, op);
    // After a check that always fails, the results only need their types.
    Values results = host.getFault()
                         ? Values(operands.take_back(op->getNumResults()))
                         : lowerStructuredOp(host, op, operands);
    for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
      result = host.castTo(getTypeConverter()->convertType(type), result);
    rewriter.replaceOp(op, results);
    return success();
  }
};

struct ElementwiseLowering final : ConversionPattern {
  ElementwiseLowering(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/1,
                          context) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isElementwiseOnTensors(op))
      return rewriter.notifyMatchFailure(op, "it is no arithmetic on tensors");
    CodeBuilder b(op->getLoc(), rewriter);
    HostCodeBuilder host(b, op, operands);
    runUpstreamRule(host, op, findSameShapeRule(op));
    Shape shape = host.getResultShape();

    // As a list, a tensor of any rank is within aclnn's limit.
    Shape flat = shape;
    if (shape.size() > ascend::kMaxLaunchRank)
      flat = {host.product(shape)};
    SmallVector<DeviceView, 3> views;
    for (auto [source, device] : llvm::zip_equal(op->getOperands(), operands)) {
      OpFoldResult element = findUniformElement(source);
      views.push_back(element ? DeviceView::ofScalar(host, element)
                              : DeviceView(host, device, shape).reshape(flat));
    }
    DeviceView result = applyElementwise(op, views).broadcast(flat);
    rewriter.replaceOp(op, host.castTo(getTypeConverter()->convertType(
                                           op->getResult(0).getType()),
                                       result.reshape(shape).toTensor()));
    return success();
  }
};
} // namespace

bool nsa::isElementwiseOnTensors(Operation *op) {
  return hasElementwiseOperator(op) &&
         llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>);
}

void nsa::populateArithmeticToAscendPatterns(const TypeConverter &converter,
                                             RewritePatternSet &patterns) {
  patterns.add<ElementwiseLowering, LinalgLowering>(converter,
                                                    patterns.getContext());
}
