//===- OperatorPatterns.cpp - What the lowerings of operators share -------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Conversion/NSAToLinalg/OperatorLowering.h"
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

/// Emits the checks of `op` and allocates its results. That of an update starts
/// as its operand. After a check that always fails, they only keep the IR well
/// typed.
static SmallVector<DeviceResult, 2> checkAndAllocate(HostCodeBuilder &host,
                                                     ShapeRuleOpInterface op) {
  host.run(op);
  host.forgetProofs();
  if (!host.getFault())
    requireLimits(host, op);
  OpOperand *updated = host.getFault() ? nullptr : getUpdatedOperand(op);
  SmallVector<DeviceResult, 2> outputs;
  for (auto [index, type] : llvm::enumerate(op->getResultTypes())) {
    Shape shape = host.getResultShape(index);
    Value tensor =
        updated ? host.makeWritable(host.getDeviceOperand(updated->get()))
                : host.allocate(getElementTypeOrSelf(type), shape);
    outputs.push_back({tensor, shape});
  }
  return outputs;
}

namespace {
template <typename OpT>
struct OperatorLowering final : OpConversionPattern<OpT> {
  OperatorLowering(const TypeConverter &converter, MLIRContext *context,
                   OperatorContext &shared)
      : OpConversionPattern<OpT>(converter, context), shared(shared) {}

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor operands,
                  ConversionPatternRewriter &rewriter) const override {
    CodeBuilder b(op.getLoc(), rewriter);
    HostCodeBuilder host(b, op, operands.getOperands(), &shared);
    for (unsigned list : findLists(op))
      host.fetchList(list);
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

  OperatorContext &shared;
};
} // namespace

void nsa::populateOperatorToAscendPatterns(const TypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           OperatorContext &context) {
  forEachOpWith<RunsOnAscend>([&](auto op) {
    patterns.add<OperatorLowering<decltype(op)>>(
        converter, patterns.getContext(), context);
  });
}
