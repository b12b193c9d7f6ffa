//===- NSAToLinalg.cpp - The pass and its patterns ------------------------===//

#include "Conversion/NSAToLinalg/OperatorLowering.h"
#include "Dialect/NSA/Conversion/Passes.h"
#include "Dialect/NSA/IR/OpList.h"
#include "Dialect/NSA/Transforms/EmitChecks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CONVERTNSATOLINALGPASS
#include "Dialect/NSA/Conversion/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static LogicalResult convertCheck(CheckOp check, PatternRewriter &rewriter) {
  std::string text = llvm::join(check.getErrorPieces(), "?");
  // Nothing in the output is to look like an op that is still to be lowered.
  if (size_t prefix = text.find("'nsa."); prefix != std::string::npos)
    text.erase(prefix + 1, StringRef("nsa.").size());
  rewriter.replaceOpWithNewOp<cf::AssertOp>(check, check.getCondition(), text);
  return success();
}

namespace {
class LowerOperator final : public RewritePattern {
public:
  using Lower = Values (*)(Operation *, TensorBuilder &, IRShapeEvaluator &);

  LowerOperator(MLIRContext *context, StringRef opName, Lower lower,
                const ConvertNSAToLinalgPassOptions &options)
      : RewritePattern(opName, /*benefit=*/1, context), lower(lower),
        options(options) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (failed(sharpenOperands(rewriter, op)))
      return failure();
    TensorBuilder b(op->getLoc(), rewriter);
    IRShapeEvaluator sizes(b, op, options.runtimeChecks);
    SmallVector<Operation *> built =
        replaceOperator(rewriter, cast<ShapeRuleOpInterface>(op), b, sizes,
                        [&] { return lower(op, b, sizes); });
    if (!options.keepCheckOps)
      for (Operation *root : built)
        root->walk([&](CheckOp check) {
          rewriter.setInsertionPoint(check);
          (void)convertCheck(check, rewriter);
        });
    return success();
  }

private:
  Lower lower;
  ConvertNSAToLinalgPassOptions options;
};

struct ConvertNSAToLinalgPass final
    : nsa::impl::ConvertNSAToLinalgPassBase<ConvertNSAToLinalgPass> {
  using Base::Base;

  void runOnOperation() override {
    auto module = dyn_cast<ModuleOp>(getOperation());
    if (module && module->hasAttr(NSADialect::kSolvedAttrName) &&
        failed(prepareChecks(module, Checker::OperatorLowering)))
      return signalPassFailure();
    lowerExpectations(getOperation(), runtimeChecks);
    RewritePatternSet patterns(&getContext());
    populateNSAToLinalgPatterns(patterns, {runtimeChecks, keepCheckOps});
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    if (failed(reportUnlowered(getOperation())))
      return signalPassFailure();
    getOperation()->walk(
        [](Operation *op) { op->removeAttr(NSADialect::kProvenAttrName); });
  }
};
} // namespace

void nsa::populateNSAToLinalgPatterns(
    RewritePatternSet &patterns, const ConvertNSAToLinalgPassOptions &options) {
  forEachOpWith<ShapeRuleOpInterface::Trait>([&](auto prototype) {
    using OpT = decltype(prototype);
    LowerOperator::Lower lower = [](Operation *op, TensorBuilder &b,
                                    IRShapeEvaluator &sizes) {
      return cast<OpT>(op).lowerToLinalg(b, sizes);
    };
    patterns.add<LowerOperator>(patterns.getContext(), OpT::getOperationName(),
                                lower, options);
  });
  if (!options.keepCheckOps)
    patterns.add(convertCheck);
}
