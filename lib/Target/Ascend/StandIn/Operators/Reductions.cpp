//===- Reductions.cpp - Sums, maxima, sorting and matrix products ---------===//

#include "Target/Ascend/StandIn/Launch.h"
#include "Target/Ascend/StandIn/Matrix.h"
#include "aclnnop/aclnn_amax.h"
#include "aclnnop/aclnn_batch_matmul.h"
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_sort.h"
#include "aclnnop/aclnn_topk.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

using namespace nsa_stand_in;

/// Casts `x` to the type of `y` first. No `dims` stands for all of them.
static void planReduction(Plan &plan, View x, const Sizes &dims, bool keepsDims,
                          const View &y, Number neutral,
                          Number (*combine)(Number, Number)) {
  std::set<int64_t> axes;
  for (int64_t dim : dims)
    expectValid(axes.insert(x.getAxis(dim)).second, "a dimension is repeated");
  Sizes shape = x.sizes;
  int64_t terms = 1;
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    if (!dims.empty() && !axes.count(axis))
      continue;
    terms *= std::exchange(shape[axis], 1);
    if (!keepsDims)
      shape.erase(shape.begin() + axis);
    x = x.moveToBack(axis);
  }
  expectValid(y.sizes == shape, "the result has the wrong shape");
  plan.workspaceSize += y.countBytes();
  plan.kernel = [=] {
    Cursor cursor(x);
    y.generate([&] {
      Number total = neutral;
      for (int64_t i = 0; i < terms; ++i)
        total =
            combine(total, x.type == y.type ? cursor.load()
                                            : convert(cursor.load(), y.type));
      return total;
    });
  };
}

NSA_DEFINE_OPERATOR(aclnnReduceSum, const aclTensor *self,
                    const aclIntArray *dims, bool keepDims, aclDataType dtype,
                    aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planReduction(plan, plan.read(self, kCommonTypes), plan.read(dims),
                  keepDims, plan.write(out, kCommonTypes), 0,
                  [](Number total, Number x) { return total + x; });
    expectValid(out->view.type == dtype, "the result has another data type");
  });
}

NSA_DEFINE_OPERATOR(aclnnAmax, const aclTensor *self, const aclIntArray *dim,
                    bool keepDim, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(self, kCommonTypes),
         y = plan.write(out, typeSet(x.type));
    expectValid(x.count() > 0 || y.count() == 0, "a maximum has no terms");
    planReduction(plan, x, plan.read(dim), keepDim, y, -INFINITY,
                  [](Number total, Number x) {
                    return x > total || std::isnan(x) ? x : total;
                  });
  });
}

//===----------------------------------------------------------------------===//
// Sorting
//===----------------------------------------------------------------------===//

static bool isBelow(Number lhs, Number rhs) {
  return lhs < rhs || (std::isnan(rhs) && !std::isnan(lhs));
}

/// Keeps the first `count` of each sorted line. Where no order is promised for
/// equal elements, they are reversed, so that relying on one shows.
static void planSort(Plan &plan, const View &x, int64_t dim, int64_t count,
                     bool isDescending, bool isStable,
                     const aclTensor *valuesOut, const aclTensor *indicesOut) {
  View values = plan.write(valuesOut, typeSet(x.type));
  View indices = plan.write(indicesOut, typeSet(ACL_INT64));
  int64_t axis = x.getAxis(dim), size = x.sizes[axis];
  expectValid(count >= 0 && count <= size, "k is out of range");
  expectValid(values.sizes == x.slice(axis, 0, count).sizes &&
                  indices.sizes == values.sizes,
              "a result has the wrong shape");
  plan.workspaceSize += x.count() * 8;
  plan.kernel = [=] {
    std::vector<Number> lines = x.moveToBack(axis).load<Number>(), sorted;
    Sizes order(size), places;
    for (auto line = lines.begin(); line != lines.end(); line += size) {
      std::iota(order.begin(), order.end(), 0);
      std::sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
        if (isBelow(line[i], line[j]) || isBelow(line[j], line[i]))
          return isBelow(line[i], line[j]) != isDescending;
        return isStable ? i < j : j < i;
      });
      for (int64_t i = 0; i < count; ++i) {
        places.push_back(order[i]);
        sorted.push_back(line[order[i]]);
      }
    }
    values.moveToBack(axis).store(sorted);
    indices.moveToBack(axis).store(places);
  };
}

NSA_DEFINE_OPERATOR(aclnnSort, const aclTensor *self, bool stable, int64_t dim,
                    bool descending, aclTensor *valuesOut,
                    aclTensor *indicesOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(self, kCommonTypes & ~typeSet(ACL_DOUBLE));
    planSort(plan, x, dim, x.sizes[x.getAxis(dim)], descending, stable,
             valuesOut, indicesOut);
  });
}

NSA_DEFINE_OPERATOR(aclnnTopk, const aclTensor *self, int64_t k, int64_t dim,
                    bool largest, bool sorted, aclTensor *valuesOut,
                    aclTensor *indicesOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planSort(plan, plan.read(self, kCommonTypes & ~typeSet(ACL_BOOL)), dim, k,
             largest, /*isStable=*/false, valuesOut, indicesOut);
  });
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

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

NSA_DEFINE_OPERATOR(aclnnBatchMatMul, const aclTensor *self,
                    const aclTensor *mat2, aclTensor *out,
                    int8_t cubeMathType) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View lhs = plan.read(self, kCoreFloats), rhs = plan.read(mat2, kCoreFloats);
    expectValid(lhs.rank() == 3 && rhs.rank() == 3, "a rank is not 3");
    planProduct(plan, lhs, rhs, plan.write(out, kCoreFloats), cubeMathType);
  });
}
