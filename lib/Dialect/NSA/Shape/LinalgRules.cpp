//===- LinalgRules.cpp - The shape rules of the linalg dialect ------------===//

#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::nsa;

/// Beyond any index into memory, and small enough for a sum of two.
static constexpr int64_t kFarIndex = int64_t{1} << 61;

namespace {
/// Bounds on the values of an indexing expression, both inclusive.
struct Interval {
  Size low, high;
};

/// Interval arithmetic over the loops of one op. It is exact if an expression
/// names each loop once, and saturates at `kFarIndex`.
class IndexRanges {
public:
  IndexRanges(ShapeEvaluator &evaluator, ArrayRef<Size> extents)
      : evaluator(evaluator), extents(extents) {}

  Interval find(AffineExpr expr);

private:
  Size clamp(const Size &value, int64_t limit) {
    return evaluator.max(evaluator.min(value, limit), -limit);
  }
  Size floorDiv(const Size &value, int64_t divisor) {
    Size quotient = evaluator.div(value, divisor);
    Condition isFloor =
        evaluator.atMost(evaluator.mul(quotient, divisor), value);
    return evaluator.select(isFloor, quotient, evaluator.sub(quotient, 1));
  }
  Interval scale(const Interval &values, int64_t factor);
  Interval divide(const Interval &values, AffineExprKind kind, int64_t divisor);

  ShapeEvaluator &evaluator;
  ArrayRef<Size> extents;
};
} // namespace

Interval IndexRanges::scale(const Interval &values, int64_t factor) {
  int64_t limit = kFarIndex / std::max<int64_t>(std::abs(factor), 1) + 1;
  Size low = evaluator.mul(clamp(values.low, limit), factor);
  Size high = evaluator.mul(clamp(values.high, limit), factor);
  return factor < 0 ? Interval{high, low} : Interval{low, high};
}

Interval IndexRanges::divide(const Interval &values, AffineExprKind kind,
                             int64_t divisor) {
  int64_t bias = kind == AffineExprKind::CeilDiv ? divisor - 1 : 0;
  Size low = floorDiv(evaluator.add(values.low, bias), divisor);
  Size high = floorDiv(evaluator.add(values.high, bias), divisor);
  if (kind != AffineExprKind::Mod)
    return {low, high};
  Condition isOnePeriod = evaluator.equal(low, high);
  Size start = evaluator.mul(low, divisor);
  Size first = evaluator.sub(values.low, start);
  Size last = evaluator.sub(values.high, start);
  return {evaluator.select(isOnePeriod, first, 0),
          evaluator.select(isOnePeriod, last, divisor - 1)};
}

Interval IndexRanges::find(AffineExpr expr) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return {0, evaluator.sub(extents[loop.getPosition()], 1)};
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    Size value = clamp(constant.getValue(), kFarIndex);
    return {value, value};
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  Interval lhs, rhs;
  if (binary) {
    lhs = find(binary.getLHS());
    rhs = find(binary.getRHS());
  }
  if (expr.getKind() == AffineExprKind::Add) {
    auto add = [&](const Size &a, const Size &b) {
      Size first = clamp(a, kFarIndex);
      return evaluator.add(first, clamp(b, kFarIndex));
    };
    return {add(lhs.low, rhs.low), add(lhs.high, rhs.high)};
  }
  if (binary && isa<AffineConstantExpr>(binary.getRHS())) {
    if (expr.getKind() == AffineExprKind::Mul)
      return scale(lhs, *rhs.low.known);
    if (*rhs.low.known > 0)
      return divide(lhs, expr.getKind(), *rhs.low.known);
  }
  evaluator.require(false, "expected indexing maps that multiply by constants "
                           "and divide by positive ones");
  return {0, 0};
}

static void structuredRule(ShapeEvaluator &evaluator, linalg::LinalgOp op) {
  struct Access {
    OpOperand *operand;
    unsigned dim;
    AffineExpr index;
    Size size;
  };
  Shape extents(op.getNumLoops());
  llvm::SmallBitVector isBounded(extents.size());
  SmallVector<Access> computed;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [operand, map] : llvm::zip_equal(op->getOpOperands(), maps)) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    for (auto [dim, size] : llvm::enumerate(readShape(evaluator, operand))) {
      auto loop = dyn_cast<AffineDimExpr>(map.getResult(dim));
      if (!loop) {
        computed.push_back({&operand, unsigned(dim), map.getResult(dim), size});
        continue;
      }
      Size &extent = extents[loop.getPosition()];
      extent = isBounded[loop.getPosition()]
                   ? expectDim(evaluator, operand, dim, size, extent)
                   : size;
      isBounded.set(loop.getPosition());
    }
  }

  for (auto [operand, dim, index, size] : computed) {
    auto [low, high] = IndexRanges(evaluator, extents).find(index);
    Condition fits = evaluator.atMost(0, low);
    fits = evaluator.both(fits, evaluator.atMost(high, evaluator.sub(size, 1)));
    if (!fits.isTrue())
      fits = evaluator.either(fits, evaluator.isEmpty(extents));
    evaluator.require(fits,
                      "expected the indices into dimension " + Twine(dim) +
                          " of operand #" + Twine(operand->getOperandNumber()) +
                          " to lie within its {} elements, but they run out of "
                          "bounds, from {} to {}",
                      {size, low, high});
  }

  for (OpOperand &init : op.getDpsInitsMutable()) {
    Shape shape = readShape(evaluator, init);
    AffineMap map = maps[init.getOperandNumber()];
    for (auto [size, index] : llvm::zip_equal(shape, map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index); loop && !size.known)
        size = extents[loop.getPosition()];
    addResultOf(evaluator, init.get(), shape);
  }
}

static void softmaxRule(ShapeEvaluator &evaluator, linalg::SoftmaxOp op) {
  Shape shape = readShape(evaluator, op.getInputMutable());
  OpOperand &output = op.getOutputMutable();
  for (auto [dim, size] : llvm::enumerate(readShape(evaluator, output)))
    shape[dim] = expectDim(evaluator, output, dim, size, shape[dim]);
  addResultOf(evaluator, output.get(), shape);
}

/// For `linalg.pack`, and for `linalg.unpack`, whose destination is the plain
/// tensor.
template <typename OpT>
static void packingRule(ShapeEvaluator &evaluator, OpT op) {
  constexpr bool isPack = std::is_same_v<OpT, linalg::PackOp>;
  OpOperand &plain = op->getOpOperand(isPack ? 0 : 1);
  OpOperand &packed = op->getOpOperand(isPack ? 1 : 0);
  bool mayPad = true;
  if constexpr (isPack)
    mayPad = static_cast<bool>(op.getPaddingValue());

  Shape expected = readShape(evaluator, plain);
  Shape tiles =
      readMixed(evaluator, op.getStaticInnerTiles(), op.getInnerTiles());
  for (auto [dim, tile] : llvm::zip_equal(op.getInnerDimsPos(), tiles)) {
    evaluator.require(evaluator.atMost(1, tile),
                      "expected a tile size of at least 1, but found {}", tile);
    Size size = expected[dim];
    expected[dim] = evaluator.countGroups(size, tile);
    if (!mayPad)
      evaluator.require(
          evaluator.equal(evaluator.mul(evaluator.div(size, tile), tile), size),
          "expected a multiple of the tile size {} in dimension " + Twine(dim) +
              ", as there is no padding value, but found {}",
          {tile, size});
  }
  if (!op.getOuterDimsPerm().empty())
    expected = llvm::map_to_vector<4>(
        op.getOuterDimsPerm(), [&](int64_t dim) { return expected[dim]; });
  llvm::append_range(expected, tiles);
  for (auto [dim, size] : llvm::enumerate(readShape(evaluator, packed)))
    expected[dim] = expectDim(evaluator, packed, dim, size, expected[dim]);
  addResultOf(evaluator, op.getDest(),
              isPack ? expected : readShape(evaluator, plain));
}

UpstreamRule nsa::findLinalgRule(Operation *op) {
  using namespace linalg;
  auto style = dyn_cast<DestinationStyleOpInterface>(op);
  if (!style || !style.hasPureTensorSemantics() ||
      style.getNumDpsInits() != op->getNumResults() ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
    return nullptr;
  if (isa<LinalgOp>(op))
    return applyAs<LinalgOp, structuredRule>;
  if (isa<SoftmaxOp>(op))
    return applyAs<SoftmaxOp, softmaxRule>;
  if (isa<PackOp>(op))
    return applyAs<PackOp, packingRule>;
  return isa<UnPackOp>(op) ? applyAs<UnPackOp, packingRule> : nullptr;
}
