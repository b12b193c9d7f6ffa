//===- Elementwise.cpp - Arithmetic, comparisons and selection ------------===//

#include "Target/Ascend/StandIn/Operators/Elementwise.h"

#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_div.h"
#include "aclnnop/aclnn_eq_tensor.h"
#include "aclnnop/aclnn_erf.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_floor_divide.h"
#include "aclnnop/aclnn_ge_tensor.h"
#include "aclnnop/aclnn_gt_tensor.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_logical_and.h"
#include "aclnnop/aclnn_logical_or.h"
#include "aclnnop/aclnn_maximum.h"
#include "aclnnop/aclnn_minimum.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_ne_tensor.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_pow_tensor_tensor.h"
#include "aclnnop/aclnn_round.h"
#include "aclnnop/aclnn_rsqrt.h"
#include "aclnnop/aclnn_s_where.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_sqrt.h"
#include "aclnnop/aclnn_sub.h"
#include "aclnnop/aclnn_tanh.h"

#include <cmath>

using namespace nsa_stand_in;

void nsa_stand_in::planElementwise(Plan &plan, std::vector<View> operands,
                                   aclDataType type, const View &result,
                                   const Formula &formula) {
  Sizes shape;
  for (const View &operand : operands)
    shape = broadcastShapes(shape, operand.sizes);
  expectValid(result.sizes == shape,
              "the result does not have the broadcast shape");
  plan.worksInPlace = true;
  plan.kernel = [=, operands = std::move(operands)] {
    std::vector<Cursor> cursors;
    cursors.reserve(operands.size());
    for (const View &operand : operands)
      cursors.emplace_back(operand.broadcastTo(shape));
    std::vector<Number> x(operands.size());
    result.generate([&] {
      for (size_t i = 0; i < x.size(); ++i) {
        x[i] = cursors[i].load();
        if (operands[i].type != type)
          x[i] = convert(x[i], type);
      }
      Number y = formula(x.data());
      return type == result.type ? y : convert(y, type);
    });
  };
}

//===----------------------------------------------------------------------===//
// One operand
//===----------------------------------------------------------------------===//

void nsa_stand_in::planUnary(Plan &plan, const aclTensor *self, Types types,
                             const aclTensor *out,
                             const std::function<double(double)> &f) {
  View x = plan.read(self, types);
  planElementwise(plan, {x}, isIn(x.type, kFloats) ? x.type : ACL_FLOAT,
                  plan.write(out, types & kFloats),
                  [f](const Number *x) { return f(static_cast<double>(*x)); });
}

#define NSA_DEFINE_UNARY(name, types, formula)                                 \
  NSA_DEFINE_OPERATOR(name, const aclTensor *self, aclTensor *out) {           \
    return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {     \
      planUnary(plan, self, types, out, [](double x) { return formula; });     \
    });                                                                        \
  }

NSA_DEFINE_UNARY(aclnnCos, kFloats, std::cos(x))
NSA_DEFINE_UNARY(aclnnErf, kFloats | typeSet(ACL_INT64, ACL_BOOL), std::erf(x))
NSA_DEFINE_UNARY(aclnnExp, kFloats | typeSet(ACL_INT64, ACL_BOOL), std::exp(x))
NSA_DEFINE_UNARY(aclnnLog, kCommonTypes, std::log(x))
NSA_DEFINE_UNARY(aclnnRsqrt, kCommonTypes, 1 / std::sqrt(x))
NSA_DEFINE_UNARY(aclnnSin, kCommonTypes, std::sin(x))
NSA_DEFINE_UNARY(aclnnSqrt, kCommonTypes, std::sqrt(x))
NSA_DEFINE_UNARY(aclnnTanh, kCommonTypes & ~typeSet(ACL_DOUBLE), std::tanh(x))

#define NSA_DEFINE_UNARY_OF_SAME_TYPE(name, types, formula)                    \
  NSA_DEFINE_OPERATOR(name, const aclTensor *self, aclTensor *out) {           \
    return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {     \
      View in = plan.read(self, types);                                        \
      planElementwise(plan, {in}, in.type, plan.write(out, typeSet(in.type)),  \
                      [](const Number *x) { return formula; });                \
    });                                                                        \
  }

NSA_DEFINE_UNARY_OF_SAME_TYPE(aclnnAbs, kCommonTypes, std::fabs(*x))
NSA_DEFINE_UNARY_OF_SAME_TYPE(aclnnNeg, kFloats | kIndices | typeSet(ACL_INT8),
                              -*x)
NSA_DEFINE_UNARY_OF_SAME_TYPE(aclnnRound, kFloats | kIndices,
                              std::nearbyint(*x))

//===----------------------------------------------------------------------===//
// Two operands
//===----------------------------------------------------------------------===//

namespace {
enum class Binary { Arithmetic, Product, Division, Comparison, Logic };
} // namespace

/// A `Number` would round the low bits of such a product away.
static Number multiplyInt64(const Number *x) {
  int64_t product = 0;
  __builtin_mul_overflow(static_cast<int64_t>(x[0]), static_cast<int64_t>(x[1]),
                         &product);
  return product;
}

/// Returns the type in which it computes.
static aclDataType planBinary(Plan &plan, Binary kind, const aclTensor *self,
                              const aclTensor *other, const aclTensor *out,
                              const Formula &formula,
                              Types types = kCommonTypes) {
  View lhs = plan.read(self, types), rhs = plan.read(other, types);
  View result = plan.write(out, kCommonTypes);
  aclDataType type = promote(lhs.type, rhs.type);
  if (kind == Binary::Logic)
    type = ACL_BOOL;
  if (kind == Binary::Division && !isIn(type, kFloats))
    type = ACL_FLOAT;
  expectValid(kind == Binary::Comparison || canCast(type, result.type),
              "the promoted type cannot be cast to that of the result");
  bool wraps = kind == Binary::Product && type == ACL_INT64;
  planElementwise(plan, {lhs, rhs}, type, result,
                  wraps ? multiplyInt64 : formula);
  return type;
}

#define NSA_DEFINE_BINARY(name, kind, types, formula)                          \
  NSA_DEFINE_OPERATOR(name, const aclTensor *self, const aclTensor *other,     \
                      aclTensor *out) {                                        \
    return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {     \
      auto apply = [](const Number *x) { return formula; };                    \
      planBinary(plan, Binary::kind, self, other, out, apply, types);          \
    });                                                                        \
  }

NSA_DEFINE_BINARY(aclnnMul, Product, kCommonTypes, x[0] * x[1])
NSA_DEFINE_BINARY(aclnnDiv, Division, kCommonTypes, x[0] / x[1])
NSA_DEFINE_BINARY(aclnnFloorDivide, Arithmetic, kCommonTypes,
                  std::floor(x[0] / x[1]))
NSA_DEFINE_BINARY(aclnnPowTensorTensor, Arithmetic,
                  kCommonTypes & ~typeSet(ACL_BOOL), std::pow(x[0], x[1]))
NSA_DEFINE_BINARY(aclnnMaximum, Arithmetic, kCommonTypes,
                  x[x[1] > x[0] || std::isnan(x[1])])
NSA_DEFINE_BINARY(aclnnMinimum, Arithmetic, kCommonTypes,
                  x[x[1] < x[0] || std::isnan(x[1])])
NSA_DEFINE_BINARY(aclnnEqTensor, Comparison, kCommonTypes, x[0] == x[1])
NSA_DEFINE_BINARY(aclnnNeTensor, Comparison, kCommonTypes, x[0] != x[1])
NSA_DEFINE_BINARY(aclnnGtTensor, Comparison, kCommonTypes, x[0] > x[1])
NSA_DEFINE_BINARY(aclnnGeTensor, Comparison, kCommonTypes & ~typeSet(ACL_BOOL),
                  x[0] >= x[1])
NSA_DEFINE_BINARY(aclnnLogicalAnd, Logic, kCommonTypes, x[0] != 0 && x[1] != 0)
NSA_DEFINE_BINARY(aclnnLogicalOr, Logic, kCommonTypes, x[0] != 0 || x[1] != 0)

static void planSum(Plan &plan, const aclTensor *self, int sign,
                    const aclScalar *alpha, const aclTensor *other,
                    const aclTensor *out) {
  aclScalar factor = plan.read(alpha);
  aclDataType type = planBinary(
      plan, Binary::Arithmetic, self, other, out,
      [=](const Number *x) { return x[0] + sign * factor.value * x[1]; });
  expectValid(isIn(type, kFloats) || !isIn(factor.type, kFloats),
              "alpha is a float, but the operands are not");
}

NSA_DEFINE_OPERATOR(aclnnAdd, const aclTensor *self, const aclTensor *other,
                    const aclScalar *alpha, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planSum(plan, self, 1, alpha, other, out);
  });
}

NSA_DEFINE_OPERATOR(aclnnSub, const aclTensor *self, const aclTensor *other,
                    const aclScalar *alpha, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planSum(plan, self, -1, alpha, other, out);
  });
}

//===----------------------------------------------------------------------===//
// Selection
//===----------------------------------------------------------------------===//

NSA_DEFINE_OPERATOR(aclnnSWhere, const aclTensor *condition,
                    const aclTensor *self, const aclTensor *other,
                    aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View lhs = plan.read(self), rhs = plan.read(other);
    planElementwise(plan, {plan.read(condition, kMasks), lhs, rhs},
                    promote(lhs.type, rhs.type), plan.write(out),
                    [](const Number *x) { return x[0] != 0 ? x[1] : x[2]; });
  });
}
