//===- Contractions.cpp - Contractions as dots ----------------------------===//

#include "Target/CPU/Tensors/Contractions.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Tensors/Reductions.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// An input of a contraction, and the casts of its element, last first.
struct Factor {
  OpOperand *input = nullptr;
  SmallVector<Operation *, 2> casts;
};
} // namespace

static std::optional<Factor> matchFactor(linalg::LinalgOp op, Value element) {
  Factor factor;
  while (auto cast = element.getDefiningOp<CastOpInterface>()) {
    if (cast->getNumOperands() != 1 || cast->getBlock() != op.getBlock())
      return std::nullopt;
    factor.casts.push_back(cast);
    element = cast->getOperand(0);
  }
  auto argument = dyn_cast<BlockArgument>(element);
  if (!argument || argument.getOwner() != op.getBlock())
    return std::nullopt;
  factor.input = op.getMatchingOpOperand(argument);
  AffineMap map = op.getMatchingIndexingMap(factor.input);
  SmallVector<unsigned> summed;
  op.getReductionDims(summed);
  if (!op.isDpsInput(factor.input) || !map.isProjectedPermutation() ||
      !llvm::all_of(summed,
                    [&](unsigned loop) { return map.isFunctionOfDim(loop); }))
    return std::nullopt;
  return factor;
}

/// The type in which a result of `type` is summed, or null if no vector has it.
static Type getSumType(Type type) {
  if (isa<Float16Type, BFloat16Type, Float32Type>(type))
    return Float32Type::get(type.getContext());
  bool isWord =
      type.isSignlessInteger() &&
      llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
  return isWord || type.isF64() ? type : Type();
}

static std::optional<std::pair<Factor, Factor>>
matchContraction(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1 || !isNestableReduction(op) ||
      !isMemoryEffectFree(op))
    return std::nullopt;
  Value total = op.getRegionOutputArgs().front();
  Operation *add =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(add) ||
      !llvm::is_contained(add->getOperands(), total) ||
      !getSumType(total.getType()))
    return std::nullopt;
  Operation *product =
      add->getOperand(add->getOperand(0) == total ? 1 : 0).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product))
    return std::nullopt;
  std::optional<Factor> lhs = matchFactor(op, product->getOperand(0));
  std::optional<Factor> rhs = matchFactor(op, product->getOperand(1));
  if (!lhs || !rhs)
    return std::nullopt;
  return std::pair(*lhs, *rhs);
}

bool nsa::isContraction(linalg::LinalgOp op) {
  return matchContraction(op).has_value();
}

/// A dot widens floats by itself. Any other cast gets a loop of its own.
static Value applyCasts(TensorBuilder &b, const Factor &factor) {
  Value tensor = factor.input->get();
  if (llvm::all_of(factor.casts, llvm::IsaPred<arith::ExtFOp>) &&
      getSumType(getElementTypeOrSelf(tensor)))
    return tensor;
  Value empty =
      tensor::EmptyOp::create(b, tensor::getMixedSizes(b, b.getLoc(), tensor),
                              factor.casts.front()->getResult(0).getType());
  return b.createGeneric(Indexed(tensor), Indexed(empty), [&](ValueRange old) {
    Value element = old.front();
    for (Operation *cast : llvm::reverse(factor.casts)) {
      Operation *copy = b.clone(*cast);
      copy->setOperand(0, element);
      element = copy->getResult(0);
    }
    return element;
  });
}

void nsa::convertToDot(linalg::LinalgOp op) {
  std::optional<std::pair<Factor, Factor>> factors = matchContraction(op);
  if (!factors)
    return;
  TensorBuilder b(op);
  Value lhs = applyCasts(b, factors->first);
  Value rhs = applyCasts(b, factors->second);

  // The dot counts its loops as the result does, and then those of the sum.
  OpOperand *init = op.getDpsInitOperand(0);
  AffineMap order = op.getMatchingIndexingMap(init);
  unsigned rank = order.getNumResults();
  SmallVector<unsigned> summed;
  op.getReductionDims(summed);
  for (unsigned loop : summed)
    order = order.insertResult(b.getAffineDimExpr(loop), order.getNumResults());
  auto getMap = [&](const Factor &factor) {
    return op.getMatchingIndexingMap(factor.input)
        .compose(inversePermutation(order));
  };

  Type type = getElementTypeOrSelf(init->get());
  Value start = getFillValue(init->get());
  auto buildElement = [&](ValueRange old) -> Value {
    Values position = llvm::map_to_vector(
        llvm::seq(rank), [&](unsigned loop) { return b.getLoopIndex(loop); });
    Value sum =
        cpu::DotOp::create(b, getSumType(type), lhs, rhs, position,
                           getMap(factors->first), getMap(factors->second));
    Value total = start ? start : old.front();
    if (type.isInteger())
      return b.createOrFold<arith::AddIOp>(sum, total);
    if (!matchPattern(total, m_AnyZeroFloat()))
      sum = arith::AddFOp::create(b, sum, b.convertFloat(total, sum.getType()));
    return b.convertFloat(sum, type);
  };
  // As an input, a bias that was broadcast into the destination fuses too.
  SmallVector<Indexed, 1> inputs;
  if (!start && !isa<BlockArgument>(init->get()) &&
      !init->get().getDefiningOp<tensor::ExtractSliceOp>())
    inputs.emplace_back(init->get());
  op->replaceAllUsesWith(
      ValueRange(b.createGeneric(inputs, Indexed(init->get()), buildElement)));
  op.erase();
}
