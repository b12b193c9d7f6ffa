//===- GeluGrad.cpp - The kernel of the GELU gradient ---------------------===//
//
//   parallel for each vector of elements:
//     dx = dy * (x < 0 ? tail(|x|) : 1 - tail(|x|))
//
// gelu'(x) = 1 - gelu'(-x), so only the tail gelu'(-a) for a = |x| is computed,
// which keeps small results accurate. It is plain arithmetic, because a call to
// exp or erf would not vectorise. Each form is exactly 1/2 at 0, and exactly 0
// at the limit to which it clamps a. scripts/fit_gelu.py gives the polynomials.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Kernels/KernelEvaluator.h"

#include "Target/CPU/Vectors/FloatMath.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// The tail as (1/2 - slope * a) * base(a)^8, for a up to `limit`.
struct CoarseFit {
  double slope, limit;
  SmallVector<double, 8> base;
};

/// Builds f32 arithmetic.
class Derivative {
public:
  explicit Derivative(KernelBuilder &b) : b(b) {}

  /// gelu'(x), accurate enough for a result of `type`.
  Value build(Value x, Approximate approximate, Type type);

private:
  Value constant(double value) {
    return arith::ConstantOp::create(b, b.getFloatAttr(b.getF32Type(), value));
  }
  Value mul(Value lhs, Value rhs) { return arith::MulFOp::create(b, lhs, rhs); }
  Value fma(Value lhs, Value rhs, Value addend) {
    return cpu::MulAddOp::create(b, lhs, rhs, addend);
  }
  /// The smaller of the two, or NaN.
  Value clamp(Value a, double limit);

  Value getExactTail(Value a);
  Value getTanhTail(Value a);
  Value getCoarseTail(Value a, const CoarseFit &fit);

  KernelBuilder &b;
};
} // namespace

Value Derivative::clamp(Value a, double limit) {
  Value bound = constant(limit);
  Value isAbove = arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, a, bound);
  return arith::SelectOp::create(b, isAbove, bound, a);
}

/// exp(-a^2 / 2) * (M(a) - a / sqrt(2 pi)), where M(a) is Phi(-a) over that
/// same exponential: a polynomial in a / (a + 3).
Value Derivative::getExactTail(Value a) {
  using namespace llvm::numbers;
  a = clamp(a, 13.26);
  Value u =
      arith::DivFOp::create(b, a, arith::AddFOp::create(b, a, constant(3)));
  Value ratio = buildPolynomial(
      b, u,
      {0.109260116, -0.181010905, -0.28350178, 1.05309917, -1.1968407, 0.5});
  Value factor = fma(a, constant(-inv_sqrtpi * inv_sqrt2), ratio);
  return mul(factor, buildExp2(b, a, mul(a, constant(-log2e / 2))));
}

/// With z = sqrt(8 / pi) * (a + 0.044715 a^3), e = exp(-z) and r = 1 / (1 + e),
/// the tail is e * r * (1 - a * z' * r).
Value Derivative::getTanhTail(Value a) {
  using namespace llvm::numbers;
  const double linear = 2 * sqrt2 * inv_sqrtpi, cubic = 0.044715 * linear;
  a = clamp(a, 10.03);
  Value square = mul(a, a), one = constant(1);
  Value e = buildExp2(
      b, a, buildPolynomial(b, square, {-cubic * log2e, -linear * log2e}));
  Value r = arith::DivFOp::create(b, one, arith::AddFOp::create(b, one, e));
  Value slope = mul(a, buildPolynomial(b, square, {-3 * cubic, -linear}));
  return mul(mul(e, r), fma(slope, r, one));
}

static CoarseFit getCoarseFit(Type type, bool isTanh) {
  if (type.isBF16() && isTanh)
    return {0.664485893,
            7.25,
            {-7.95114161e-05, 0.00102388911, 0.00209141479, -0.0533091863,
             -0.0318757195, 1}};
  if (type.isBF16())
    return {0.665077995,
            6.5,
            {-0.000223104052, 0.00255385732, -0.00255888756, -0.048541716,
             -0.0333103911, 1}};
  if (isTanh)
    return {0.664485893,
            7.25,
            {-1.05285033e-05, 0.000199555336, -0.00150698507, 0.00594090592,
             -0.00636619033, -0.0466714768, -0.0335882308, 1}};
  return {0.665077995,
          6.75,
          {1.04921325e-05, -0.000362662534, 0.00321327297, -0.00384262487,
           -0.0477416761, -0.0332002334, 1}};
}

/// The first factor has the tail's zero. Three squarings give the decay for
/// half the cost of an exponential.
Value Derivative::getCoarseTail(Value a, const CoarseFit &fit) {
  a = clamp(a, fit.limit);
  Value decay = buildPolynomial(b, a, fit.base);
  for (int squarings = 0; squarings < 3; ++squarings)
    decay = mul(decay, decay);
  return mul(buildPolynomial(b, a, {-fit.slope, 0.5}), decay);
}

Value Derivative::build(Value x, Approximate approximate, Type type) {
  Value a = math::AbsFOp::create(b, x), tail;
  bool isTanh = approximate == Approximate::Tanh;
  if (type.isF32())
    tail = isTanh ? getTanhTail(a) : getExactTail(a);
  else
    tail = getCoarseTail(a, getCoarseFit(type, isTanh));

  // A blend reads the sign bit directly, which spares a comparison.
  Value bits = arith::BitcastOp::create(b, b.getI32Type(), x);
  Value isNegative =
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt, bits,
                            arith::ConstantIntOp::create(b, 0, 32));
  return arith::SelectOp::create(b, isNegative, tail,
                                 arith::SubFOp::create(b, constant(1), tail));
}

namespace {
/// How the result's loops read an operand that may be broadcast.
class BroadcastOperand {
public:
  BroadcastOperand(OpOperand &operand, KernelEvaluator &sizes)
      : sizes(sizes), b(sizes.b), tensor(operand.get()) {
    Shape result = sizes.getResultShape();
    Shape shape = sizes.getOperandShape(operand);
    int loop = result.size() - shape.size();
    for (const Size &size : shape) {
      if (size.known)
        isWhole.emplace_back(size.known != 1 || result[loop].known == 1);
      else
        isWhole.push_back(sizes.equal(size, result[loop]));
      loops.push_back(isWhole.back().isFalse() ? Indexed::kBroadcast : loop);
      ++loop;
    }
  }

  /// Makes the operand an input if an indexing map can say how it is read.
  void addTo(SmallVectorImpl<Indexed> &inputs) {
    if (!llvm::all_of(isWhole, [](Condition whole) { return whole.known; }))
      return;
    position = inputs.size();
    inputs.emplace_back(tensor, loops);
  }

  Value read(ValueRange elements) {
    if (position)
      return elements[*position];
    Values indices;
    for (auto [whole, loop] : llvm::zip_equal(isWhole, loops)) {
      Size index = whole.isFalse() ? Size(0) : Size(b.getLoopIndex(loop));
      indices.push_back(b.index(sizes.select(whole, index, 0)));
    }
    return tensor::ExtractOp::create(b, tensor, indices);
  }

private:
  KernelEvaluator &sizes;
  KernelBuilder &b;
  Value tensor;
  SmallVector<int> loops;
  /// For each dimension, whether it has the result's size.
  SmallVector<Condition> isWhole;
  std::optional<unsigned> position;
};
} // namespace

/// Rounds to the nearest bf16 with one addition. Only an exact result needs its
/// ties to go to even, and only a NaN that was never a bf16 could carry into
/// its sign.
static Value roundApproximation(KernelBuilder &b, Value value) {
  auto word = [&](int64_t number) {
    return arith::ConstantIntOp::create(b, number, 32);
  };
  Value bits = arith::BitcastOp::create(b, b.getI32Type(), value);
  bits = arith::AddIOp::create(b, bits, word(0x8000));
  bits = arith::ShRUIOp::create(b, bits, word(16));
  bits = arith::TruncIOp::create(b, b.getI16Type(), bits);
  return arith::BitcastOp::create(b, b.getBF16Type(), bits);
}

Values GeluGradV2Op::buildCPUKernel(KernelBuilder &b, KernelEvaluator &sizes) {
  BroadcastOperand dy(getDyMutable(), sizes);
  BroadcastOperand x(getXMutable(), sizes);
  SmallVector<Indexed> inputs;
  dy.addTo(inputs);
  x.addTo(inputs);

  Type type = getElementTypeOrSelf(getX()), f32 = b.getF32Type();
  Shape shape = sizes.getResultShape();
  Indexed output(b.createEmpty(shape, type));
  return {b.createGeneric(inputs, output, [&](ValueRange elements) {
    Value derivative = Derivative(b).build(
        b.convertFloat(x.read(elements), f32), getApproximate(), type);
    Value gradient = b.convertFloat(dy.read(elements), f32);
    Value product = arith::MulFOp::create(b, gradient, derivative);
    return type.isBF16() ? roundApproximation(b, product)
                         : b.roundResult(product, type);
  })};
}
