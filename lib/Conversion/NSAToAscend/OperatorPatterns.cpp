//===- OperatorPatterns.cpp - What the lowerings of operators share -------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/NSA/IR/OpList.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

/// The operands that the shape rule of `op` reads entry by entry.
static SmallVector<unsigned> findLists(ShapeRuleOpInterface op) {
  ShapeEvaluator evaluator(op.getOperation());
  op.evaluateShapeRule(evaluator);
  return SmallVector<unsigned>(evaluator.getScannedOperands());
}

/// Emits the checks of `op` and allocates its results. After a check that
/// always fails, they only keep the IR well typed.
static SmallVector<DeviceResult, 2> checkAndAllocate(HostCodeBuilder &host,
                                                     ShapeRuleOpInterface op) {
  host.run(op);
  if (!host.getFault())
    requireLimits(host, op);
  SmallVector<DeviceResult, 2> outputs;
  for (auto [index, type] : llvm::enumerate(op->getResultTypes())) {
    Shape shape = host.getResultShape(index);
    outputs.push_back(
        {host.allocate(getElementTypeOrSelf(type), shape), shape});
  }
  return outputs;
}

namespace {
template <typename OpT>
struct OperatorLowering final : OpConversionPattern<OpT> {
  OperatorLowering(const TypeConverter &converter, MLIRContext *context,
                   Downloads &downloads, bool usesCustomKernels)
      : OpConversionPattern<OpT>(converter, context), downloads(downloads),
        usesCustomKernels(usesCustomKernels) {}

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor operands,
                  ConversionPatternRewriter &rewriter) const override {
    CodeBuilder b(op.getLoc(), rewriter);
    HostCodeBuilder host(b, op, operands.getOperands(), usesCustomKernels);
    for (unsigned list : findLists(op))
      host.fetchList(list, downloads);
    SmallVector<DeviceResult, 2> outputs = checkAndAllocate(host, op);
    if (!host.getFault())
      op.lowerToAscend(host, operands, outputs);

    SmallVector<Value, 2> results;
    for (auto [output, type] : llvm::zip_equal(outputs, op->getResultTypes()))
      results.push_back(host.castTo(this->getTypeConverter()->convertType(type),
                                    output.tensor));
    rewriter.replaceOp(op, results);
    return success();
  }

  Downloads &downloads;
  bool usesCustomKernels;
};
} // namespace

void nsa::populateOperatorToAscendPatterns(const TypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           Downloads &downloads,
                                           bool customFeedsRepeat) {
  forEachOpWith<RunsOnAscend>([&](auto op) {
    patterns.add<OperatorLowering<decltype(op)>>(
        converter, patterns.getContext(), downloads, customFeedsRepeat);
  });
}
