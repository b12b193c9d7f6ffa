//===- NSAToLinalg.cpp - The pass and its patterns ------------------------===//

#include "Conversion/NSAToLinalg/Lowering.h"
#include "Dialect/NSA/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CONVERTNSATOLINALGPASS
#include "Dialect/NSA/Conversion/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Looks through casts that only hide sizes. Folding would later show those
/// sizes to the linalg ops, which must not conflict even in code that never
/// runs.
static Value getSharpestSource(Value value) {
  while (auto cast = value.getDefiningOp<tensor::CastOp>()) {
    if (!tensor::preservesStaticInformation(cast.getType(),
                                            cast.getSource().getType()) &&
        cast.getType().hasRank())
      break;
    value = cast.getSource();
  }
  return value;
}

static OpOperand *findUnrankedOperand(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (!isa<RankedTensorType>(getSharpestSource(operand.get()).getType()))
      return &operand;
  return nullptr;
}

static LogicalResult convertCheck(CheckOp check, PatternRewriter &rewriter) {
  std::string text = llvm::join(check.getErrorPieces(), "?");
  // Nothing in the output is to look like an op that is still to be lowered.
  if (size_t prefix = text.find("'nsa."); prefix != std::string::npos)
    text.erase(prefix + 1, StringRef("nsa.").size());
  rewriter.replaceOpWithNewOp<cf::AssertOp>(check, check.getCondition(), text);
  return success();
}

/// Whether the static sizes alone overflow when multiplied. Such a tensor
/// exists only if another size is 0, and its dimensions cannot be merged.
static bool isVast(Type type) {
  int64_t product = 1;
  return llvm::any_of(cast<TensorType>(type).getShape(), [&](int64_t size) {
    return size > 0 && llvm::MulOverflow(product, size, product);
  });
}

/// Results that need no computing, as a check has failed, or they are empty or
/// sum no terms. Gives none for any other op.
static SmallVector<Value> createTrivialResults(Operation *op,
                                               Lowering &lowering) {
  auto isEmpty = [](const RuleResult &result) {
    TensorType type = result.getType();
    return isVast(type) || llvm::is_contained(type.getShape(), 0);
  };
  bool hasNoTerms = llvm::any_of(op->getOperandTypes(), isVast);
  if (!lowering.getFault() && !hasNoTerms &&
      !llvm::all_of(lowering.getResults(), isEmpty))
    return {};
  return llvm::map_to_vector(op->getResults(), [&](OpResult result) {
    Shape shape = lowering.getResultShape(result.getResultNumber());
    Type element = getElementTypeOrSelf(result);
    return hasNoTerms ? lowering.createZeros(shape, element)
                      : lowering.createEmpty(shape, element);
  });
}

namespace {
/// What all operators' patterns do around the lowering of their own.
class LowerOperator final : public RewritePattern {
public:
  using Callback = SmallVector<Value> (*)(Operation *, Lowering &);

  LowerOperator(MLIRContext *context, StringRef opName, Callback lower,
                const ConvertNSAToLinalgPassOptions &options)
      : RewritePattern(opName, /*benefit=*/1, context), lower(lower),
        options(options) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (findUnrankedOperand(op))
      return rewriter.notifyMatchFailure(op, "an operand is unranked");
    rewriter.modifyOpInPlace(op, [&] {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(getSharpestSource(operand.get()));
    });

    Operation *previous = op->getPrevNode();
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    Lowering lowering(builder, op, options.runtimeChecks);
    lowering.run(cast<ShapeRuleOpInterface>(op));
    SmallVector<Value> results = createTrivialResults(op, lowering);
    if (results.empty())
      results = lower(op, lowering);
    for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
      result = lowering.castTensor(result, type);

    for (Operation *next = op->getPrevNode(); next != previous;)
      tidy(std::exchange(next, next->getPrevNode()), results, rewriter);
    rewriter.replaceOp(op, results);
    return success();
  }

private:
  /// Converts the checks in a new op, and erases what was built in vain.
  void tidy(Operation *root, ArrayRef<Value> results,
            PatternRewriter &rewriter) const {
    root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      OpBuilder::InsertionGuard guard(rewriter);
      rewriter.setInsertionPoint(op);
      auto isResult = [&](Value value) {
        return llvm::is_contained(results, value);
      };
      if (auto check = dyn_cast<CheckOp>(op); check && !options.keepCheckOps)
        (void)convertCheck(check, rewriter);
      else if (isOpTriviallyDead(op) &&
               llvm::none_of(op->getResults(), isResult))
        rewriter.eraseOp(op);
    });
  }

  Callback lower;
  ConvertNSAToLinalgPassOptions options;
};

struct ConvertNSAToLinalgPass final
    : nsa::impl::ConvertNSAToLinalgPassBase<ConvertNSAToLinalgPass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateNSAToLinalgPatterns(patterns, {runtimeChecks, keepCheckOps});
    walkAndApplyPatterns(getOperation(), std::move(patterns));

    // The first op that is left names the cause; the others may follow from it.
    WalkResult result =
        getOperation()->walk([](ShapeRuleOpInterface op) -> WalkResult {
          OpOperand *operand = findUnrankedOperand(op);
          if (!operand)
            return op.emitOpError("has no lowering to linalg");
          return op.emitOpError("expected operand #")
                 << operand->getOperandNumber()
                 << " to be ranked, but found the "
                 << "unranked " << operand->get().getType()
                 << "; run --nsa-infer-shapes first, after "
                    "--nsa-refine-arguments if "
                    "an argument is unranked";
        });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

template <typename... OpTs>
static void addOperators(RewritePatternSet &patterns,
                         const ConvertNSAToLinalgPassOptions &options) {
  (patterns.add<LowerOperator>(
       patterns.getContext(), OpTs::getOperationName(),
       +[](Operation *op, Lowering &lowering) {
         return lowerToLinalg(cast<OpTs>(op), lowering);
       },
       options),
   ...);
}

void nsa::populateNSAToLinalgPatterns(
    RewritePatternSet &patterns, const ConvertNSAToLinalgPassOptions &options) {
  addOperators<CompressOp, CompressGradOp, FeedsRepeatOp, FillDiagonalV2Op,
               GeluGradV2Op>(patterns, options);
  if (!options.keepCheckOps)
    patterns.add(convertCheck);
}
