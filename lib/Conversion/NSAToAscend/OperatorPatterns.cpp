//===- OperatorPatterns.cpp - What the lowerings of operators share -------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/Operators.h"
#include "Conversion/NSAToAscend/Patterns.h"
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
static SmallVector<Output, 2> checkAndAllocate(HostCodeBuilder &host,
                                               ShapeRuleOpInterface op) {
  host.run(op);
  if (!host.getFault())
    requireLimits(host, op);
  SmallVector<Output, 2> outputs;
  for (auto [index, type] : llvm::enumerate(op->getResultTypes())) {
    Shape shape = host.getResultShape(index);
    outputs.push_back(
        {host.allocate(getElementTypeOrSelf(type), shape), shape});
  }
  return outputs;
}

namespace {
/// Passes `options` on to the op's `lowerToAscend`.
template <typename OpT, typename... Options>
struct OperatorLowering final : OpConversionPattern<OpT> {
  OperatorLowering(const TypeConverter &converter, MLIRContext *context,
                   Downloads &downloads, Options... options)
      : OpConversionPattern<OpT>(converter, context), downloads(downloads),
        options(options...) {}

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor operands,
                  ConversionPatternRewriter &rewriter) const override {
    HostCodeBuilder host(rewriter, op, operands.getOperands());
    for (unsigned list : findLists(op))
      host.fetchList(list, downloads);
    SmallVector<Output, 2> outputs = checkAndAllocate(host, op);
    if (!host.getFault())
      lowerToAscend(host, op, operands, outputs, std::get<Options>(options)...);

    SmallVector<Value, 2> results;
    for (auto [output, type] : llvm::zip_equal(outputs, op->getResultTypes()))
      results.push_back(host.castTo(this->getTypeConverter()->convertType(type),
                                    output.tensor));
    rewriter.replaceOp(op, results);
    return success();
  }

  Downloads &downloads;
  std::tuple<Options...> options;
};
} // namespace

void nsa::populateOperatorToAscendPatterns(const TypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           Downloads &downloads,
                                           bool customFeedsRepeat) {
  MLIRContext *context = patterns.getContext();
  patterns
      .add<OperatorLowering<CompressOp>, OperatorLowering<CompressGradOp>,
           OperatorLowering<GeluGradV2Op>, OperatorLowering<FillDiagonalV2Op>>(
          converter, context, downloads);
  patterns.add<OperatorLowering<FeedsRepeatOp, bool>>(
      converter, context, downloads, customFeedsRepeat);
}
