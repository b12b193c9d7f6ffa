//===- Activations.cpp - Finding sigmoid and GELU in arithmetic -----------===//
//
// Only TOSA has an op for a sigmoid, and no dialect has one for GELU. Front
// ends spell their formulas in many orders, so they are compared as products
// and polynomials.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/Tensors/Elementwise.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

/// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

/// Deeper than any spelling of the formulas.
static constexpr int kMaxFormulaDepth = 6;

static std::optional<double> getFloatConstant(Value value) {
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return std::nullopt;
  return number.convertToDouble();
}

static std::optional<Cubic> multiplyCubics(const Cubic &lhs, const Cubic &rhs) {
  Cubic product = {};
  for (auto [i, a] : llvm::enumerate(lhs))
    for (auto [j, b] : llvm::enumerate(rhs))
      if (i + j < product.size())
        product[i + j] += a * b;
      else if (a * b != 0)
        return std::nullopt;
  return product;
}

/// `value` as a polynomial in `x`.
static std::optional<Cubic> readCubic(Value value, Value x, int depth = 0) {
  if (value == x)
    return Cubic{0, 1};
  if (std::optional<double> number = getFloatConstant(value))
    return Cubic{*number};
  Operation *op = value.getDefiningOp();
  if (depth == kMaxFormulaDepth ||
      !isa_and_present<arith::AddFOp, arith::DivFOp, arith::MulFOp,
                       math::PowFOp>(op))
    return std::nullopt;
  std::optional<Cubic> lhs = readCubic(op->getOperand(0), x, depth + 1);
  std::optional<Cubic> rhs = readCubic(op->getOperand(1), x, depth + 1);
  if (!lhs || !rhs)
    return std::nullopt;
  if (isa<arith::MulFOp>(op))
    return multiplyCubics(*lhs, *rhs);
  if (isa<arith::AddFOp>(op)) {
    llvm::transform(llvm::seq(4), lhs->begin(),
                    [&](int i) { return (*lhs)[i] + (*rhs)[i]; });
    return lhs;
  }
  if (isa<arith::DivFOp>(op) && *rhs == Cubic{rhs->front()})
    return multiplyCubics(*lhs, {1 / rhs->front()});
  if (isa<math::PowFOp>(op) && *lhs == Cubic{0, 1} && *rhs == Cubic{3})
    return Cubic{0, 0, 0, 1};
  return std::nullopt;
}

/// The op of type `OpT` that `value` adds to 1, or null.
template <typename OpT>
static OpT matchOnePlus(Value value) {
  if (auto sum = value.getDefiningOp<arith::AddFOp>())
    for (unsigned one : {0, 1})
      if (getFloatConstant(sum->getOperand(one)) == 1.0)
        return sum->getOperand(1 - one).getDefiningOp<OpT>();
  return nullptr;
}

/// The x of 1 / (1 + exp(-x)), or null.
static Value matchSigmoid(arith::DivFOp op) {
  auto exp = matchOnePlus<math::ExpOp>(op.getRhs());
  if (!exp || getFloatConstant(op.getLhs()) != 1.0)
    return nullptr;
  auto negation = exp.getOperand().getDefiningOp<arith::NegFOp>();
  return negation ? negation.getOperand() : nullptr;
}

/// The x of x * (1 + f(`argument`(x))) / 2, in any order, or null.
template <typename FunctionOpT>
static Value matchGelu(arith::MulFOp op, const Cubic &argument) {
  // The constants are rounded to the type, some of them more than once.
  auto type = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  double tolerance = std::ldexp(4.0, -int(type.getFPMantissaWidth()));
  auto isClose = [&](double found, double expected) {
    return std::abs(found - expected) <= tolerance * expected;
  };
  for (unsigned side : {0, 1}) {
    auto inner = op->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!inner)
      continue;
    Value factors[] = {inner.getLhs(), inner.getRhs(),
                       op->getOperand(1 - side)};
    std::array<int, 3> order = {0, 1, 2};
    do {
      Value x = factors[order[0]];
      auto function = matchOnePlus<FunctionOpT>(factors[order[1]]);
      if (!function || getFloatConstant(factors[order[2]]) != 0.5)
        continue;
      std::optional<Cubic> found = readCubic(function.getOperand(), x);
      if (found && llvm::equal(*found, argument, isClose))
        return x;
    } while (std::next_permutation(order.begin(), order.end()));
  }
  return nullptr;
}

/// Erases what computed `op`'s operands for it alone, along with it.
static void eraseFormula(Operation *op) {
  llvm::SetVector<Operation *> producers;
  for (Value operand : op->getOperands())
    if (Operation *producer = operand.getDefiningOp())
      if (producer->hasTrait<OpTrait::Elementwise>() && producer->hasOneUse())
        producers.insert(producer);
  op->erase();
  llvm::for_each(producers, eraseFormula);
}

void nsa::recognizeActivations(Operation *root) {
  root->walk([](Operation *op) {
    // Other scalars are the host's.
    if (!isa<arith::DivFOp, arith::MulFOp>(op) || !hasElementwiseOperator(op) ||
        (!isa<TensorType>(op->getResult(0).getType()) &&
         op->getParentOp()->getName().getDialectNamespace() != "linalg"))
      return;
    auto replace = [&](StringRef kind, Value x) {
      if (!x)
        return false;
      CodeBuilder b(op);
      op->replaceAllUsesWith(ascend::ActivationOp::create(b, kind, x));
      eraseFormula(op);
      return true;
    };
    auto product = dyn_cast<arith::MulFOp>(op);
    double slope = llvm::numbers::sqrt2 * llvm::numbers::inv_sqrtpi;
    if (!product)
      replace("sigmoid", matchSigmoid(cast<arith::DivFOp>(op)));
    else if (!replace("gelu", matchGelu<math::ErfOp>(
                                  product, {0, llvm::numbers::inv_sqrt2})))
      replace("gelu_tanh", matchGelu<math::TanhOp>(
                               product, {0, slope, 0, slope * 0.044715}));
  });
}
