//===- GeluGrad.cpp - The definition of the GELU gradient -----------------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

/// Beyond this the derivative is 0 or 1 in f64, and further out its terms would
/// be 0 times infinity.
static constexpr double kSaturation = 40;

/// gelu'(x) in f64, which keeps the small results of a negative x accurate.
static Value differentiate(TensorBuilder &b, Value x, Approximate approximate) {
  using namespace llvm::numbers;
  auto constant = [&](double value) -> Value {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
  };
  auto add = [&](Value lhs, Value rhs) -> Value {
    return arith::AddFOp::create(b, lhs, rhs);
  };
  auto mul = [&](Value lhs, Value rhs) -> Value {
    return arith::MulFOp::create(b, lhs, rhs);
  };
  auto scale = [&](Value lhs, double rhs) { return mul(lhs, constant(rhs)); };
  x = arith::MinimumFOp::create(b, x, constant(kSaturation));
  x = arith::MaximumFOp::create(b, x, constant(-kSaturation));
  Value square = mul(x, x);

  if (approximate == Approximate::None) {
    // Phi(x) + x * phi(x), the normal distribution and its density.
    Value cumulative =
        scale(math::ErfcOp::create(b, scale(x, -inv_sqrt2)), 0.5);
    Value bell = math::ExpOp::create(b, scale(square, -0.5));
    return add(cumulative, scale(mul(x, bell), inv_sqrt2 * inv_sqrtpi));
  }

  // (1 + t) / 2 * (1 + x * u' * (1 - t)), where t = tanh(u).
  const double linear = sqrt2 * inv_sqrtpi, cubic = 0.044715 * linear;
  Value one = constant(1), first = constant(linear);
  Value t = math::TanhOp::create(b, mul(x, add(scale(square, cubic), first)));
  Value slope = mul(x, add(scale(square, 3 * cubic), first));
  Value factor = add(mul(slope, arith::SubFOp::create(b, one, t)), one);
  return mul(scale(add(t, one), 0.5), factor);
}

/// How loops over `result` read `operand`. No indexing map can say that a size
/// may turn out to be 1, so such an operand is stretched to the full size
/// first.
static Indexed broadcast(TensorBuilder &b, IRShapeEvaluator &sizes,
                         OpOperand &operand, ArrayRef<Size> result) {
  Shape shape = sizes.getOperandShape(operand), stretched = shape;
  SmallVector<int> loops;
  Condition isWhole = true;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    int loop = result.size() - shape.size() + dim;
    loops.push_back(size.known == 1 ? Indexed::kBroadcast : loop);
    if (size.known)
      continue;
    stretched[dim] = result[loop];
    isWhole = sizes.both(isWhole, sizes.equal(size, result[loop]));
  }

  Value tensor = operand.get();
  auto readStretched = [&](ValueRange) -> Value {
    Values position;
    for (auto [dim, size] : llvm::enumerate(shape))
      position.push_back(b.min(b.getLoopIndex(dim), b.sub(size, 1)));
    return tensor::ExtractOp::create(b, tensor, position);
  };
  auto stretch = [&]() -> Values {
    Value empty = b.createEmpty(stretched, getElementTypeOrSelf(tensor));
    return {b.castTensor(b.createGeneric({}, Indexed(empty), readStretched),
                         tensor.getType())};
  };
  return {b.choose(
               isWhole, [&] { return Values{tensor}; }, stretch)
              .front(),
          loops};
}

Values GeluGradV2Op::lowerToLinalg(TensorBuilder &b, IRShapeEvaluator &sizes) {
  Shape shape = sizes.getResultShape();
  Indexed inputs[] = {broadcast(b, sizes, getDyMutable(), shape),
                      broadcast(b, sizes, getXMutable(), shape)};
  Type type = getElementTypeOrSelf(getX());
  Indexed dx(b.createEmpty(shape, type));
  return {b.createGeneric(inputs, dx, [&](ValueRange elements) {
    Value dy = b.convertFloat(elements[0], b.getF64Type());
    Value x = b.convertFloat(elements[1], b.getF64Type());
    Value derivative = differentiate(b, x, getApproximate());
    return b.convertFloat(arith::MulFOp::create(b, dy, derivative), type);
  })};
}
