//===- Matmul.cpp - Matrix products ---------------------------------------===//

#include "Target/Ascend/StandIn/Launch.h"
#include "Target/Ascend/StandIn/Matrix.h"
#include "aclnnop/aclnn_matmul.h"

#include <cmath>

using namespace nsa_stand_in;

namespace {
enum CubeMathType { KeepType, AllowLowerPrecision, UseF16, UseHF32, AddInF32 };
} // namespace

/// HF32 has the range of f32 and, as far as CANN promises, the digits of f16.
static float roundToHF32(float value) {
  int exponent = 0;
  float fraction = std::frexp(value, &exponent);
  return std::ldexp(roundToHalf(fraction, ACL_FLOAT16), exponent);
}

static void planProduct(Plan &plan, View lhs, View rhs, const View &out,
                        int8_t mathType) {
  expectValid(mathType >= KeepType && mathType <= AddInF32,
              "cubeMathType is out of range");
  aclDataType type = promote(lhs.type, rhs.type);
  bool isLowered = mathType == AllowLowerPrecision || mathType == UseF16;
  expectValid(type != ACL_FLOAT || plan.chip.hasBF16 || isLowered,
              "this chip multiplies f32 only after a cast to f16");
  if (type == ACL_FLOAT && (mathType == UseF16 || !plan.chip.hasBF16))
    type = ACL_FLOAT16;
  bool usesHF32 = type == ACL_FLOAT && (isLowered || mathType == UseHF32);
  // The sums reach a result of type f32 unrounded.
  aclDataType sumType =
      out.type == ACL_FLOAT && mathType != UseF16 ? ACL_FLOAT : type;

  // A vector is a matrix with a dimension that the result does not have.
  bool hasRows = lhs.rank() > 1, hasColumns = rhs.rank() > 1;
  if (!hasRows)
    lhs = lhs.broadcastTo({1, lhs.sizes[0]});
  if (!hasColumns)
    rhs = rhs.broadcastTo({1, rhs.sizes[0]}).moveToBack(0);
  int64_t m = lhs.sizes.end()[-2], k = lhs.sizes.back(), n = rhs.sizes.back();
  expectValid(rhs.sizes.end()[-2] == k, "the inner sizes differ");
  Sizes batch = broadcastShapes({lhs.sizes.begin(), lhs.sizes.end() - 2},
                                {rhs.sizes.begin(), rhs.sizes.end() - 2});
  auto batchOf = [batch](Sizes tail) {
    tail.insert(tail.begin(), batch.begin(), batch.end());
    return tail;
  };
  Sizes shape = hasRows ? batchOf({m}) : batch;
  if (hasColumns)
    shape.push_back(n);
  expectValid(out.sizes == shape, "the result has the wrong shape");

  plan.workspaceSize += out.countBytes();
  plan.kernel = [=] {
    auto load = [&](Cursor &cursor, int64_t rows, int64_t columns) {
      Matrix matrix(rows, columns);
      for (float &element : matrix.elements) {
        element = static_cast<float>(convert(cursor.load(), type));
        if (usesHF32)
          element = roundToHF32(element);
      }
      return matrix;
    };
    Cursor left(lhs.broadcastTo(batchOf({m, k})));
    Cursor right(rhs.broadcastTo(batchOf({k, n})));
    std::vector<float> sums;
    for (int64_t count = countElements(batch); count > 0; --count)
      for (float sum : (load(left, m, k) * load(right, k, n)).elements)
        sums.push_back(static_cast<float>(convert(sum, sumType)));
    out.store(sums);
  };
}

NSA_DEFINE_OPERATOR(aclnnMatmul, const aclTensor *self, const aclTensor *mat2,
                    aclTensor *out, int8_t cubeMathType) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View lhs = plan.read(self, kCoreFloats), rhs = plan.read(mat2, kCoreFloats);
    for (int64_t rank : {lhs.rank(), rhs.rank()})
      expectValid(rank >= 1 && rank <= 6, "a rank is not from 1 to 6");
    planProduct(plan, lhs, rhs, plan.write(out, kCoreFloats), cubeMathType);
  });
}
