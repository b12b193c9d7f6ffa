//===- OperatorLowering.cpp - What happens around a lowering --------------===//

#include "Conversion/NSAToLinalg/OperatorLowering.h"

#include "Dialect/NSA/IR/OpList.h"
#include "Dialect/NSA/Utils/EmittedOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

OpOperand *nsa::getUpdatedOperand(Operation *op) {
  if (auto fill = dyn_cast<FillDiagonalV2Op>(op))
    return &fill.getXMutable();
  if (auto update = dyn_cast<CompressWithCacheOp>(op))
    return &update.getCacheMutable();
  return nullptr;
}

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

LogicalResult nsa::sharpenOperands(RewriterBase &rewriter, Operation *op) {
  if (findUnrankedOperand(op))
    return rewriter.notifyMatchFailure(op, "an operand is unranked");
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(getSharpestSource(operand.get()));
  });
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
static Values createTrivialResults(Operation *op, TensorBuilder &b,
                                   IRShapeEvaluator &sizes) {
  auto isEmpty = [](const RuleResult &result) {
    TensorType type = result.getType();
    return isVast(type) || llvm::is_contained(type.getShape(), 0);
  };
  // An empty pool of pages leaves a cache as it is, and `lse` at -inf.
  bool mayHavePools = isa<CompressAttentionOp, CompressWithCacheOp,
                          SelectedAttentionOp, WindowAttentionOp>(op);
  bool hasNoTerms = llvm::any_of(op->getOperandTypes(), [&](Type type) {
    bool isPool = mayHavePools && cast<TensorType>(type).getRank() == 4;
    return !isPool && isVast(type);
  });
  if (!sizes.getFault() && !hasNoTerms &&
      !llvm::all_of(sizes.getResults(), isEmpty))
    return {};
  return llvm::map_to_vector(op->getResults(), [&](OpResult result) {
    Shape shape = sizes.getResultShape(result.getResultNumber());
    Type element = getElementTypeOrSelf(result);
    return hasNoTerms ? b.createZeros(shape, element)
                      : b.createEmpty(shape, element);
  });
}

SmallVector<Operation *> nsa::replaceOperator(RewriterBase &rewriter,
                                              ShapeRuleOpInterface op,
                                              TensorBuilder &b,
                                              IRShapeEvaluator &sizes,
                                              function_ref<Values()> lower) {
  EmittedOps emitted(op);
  sizes.run(op);
  Values results = createTrivialResults(op, b, sizes);
  if (results.empty())
    results = lower();
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    result = b.castTensor(result, type);

  eraseUnused(rewriter, emitted.list(), /*kept=*/results);
  SmallVector<Operation *> built = emitted.list();
  for (Value operand : op->getOperands())
    if (auto counted = operand.getDefiningOp<WithRowsOp>())
      rewriter.replaceOp(counted, counted.getList());
  rewriter.replaceOp(op, results);
  return built;
}

LogicalResult nsa::reportUnlowered(Operation *root) {
  // The first op that is left names the cause; the others may follow from it.
  WalkResult result = root->walk([](ShapeRuleOpInterface op) -> WalkResult {
    if (!isOperator(op))
      return WalkResult::advance();
    OpOperand *operand = findUnrankedOperand(op);
    if (!operand)
      return op.emitOpError("has no lowering to linalg");
    return op.emitOpError("expected operand #")
           << operand->getOperandNumber()
           << " to be ranked, but found the unranked "
           << operand->get().getType()
           << "; run --nsa-infer-shapes first, after --nsa-refine-arguments if "
              "an argument is unranked";
  });
  return failure(result.wasInterrupted());
}
