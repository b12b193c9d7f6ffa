//===- Reductions.cpp - Sums, maxima and sorting --------------------------===//

#include "Target/Ascend/StandIn/Launch.h"
#include "aclnnop/aclnn_amax.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_sort.h"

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
      for (int64_t i = 0; i < terms; ++i) {
        total =
            combine(total, x.type == y.type ? cursor.load()
                                            : convert(cursor.load(), y.type));
        // The sum must wrap around before a `Number` would round it.
        if (y.type == ACL_INT64)
          total = convert(total, y.type);
      }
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

NSA_DEFINE_OPERATOR(aclnnSort, const aclTensor *self, bool stable, int64_t dim,
                    bool descending, aclTensor *valuesOut,
                    aclTensor *indicesOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(self, kCommonTypes & ~typeSet(ACL_DOUBLE));
    View values = plan.write(valuesOut, kCommonTypes);
    View indices = plan.write(indicesOut, typeSet(ACL_INT64));
    int64_t axis = x.getAxis(dim), size = x.sizes[axis];
    expectValid(values.sizes == x.sizes && indices.sizes == x.sizes,
                "a result has the wrong shape");
    plan.workspaceSize += indices.countBytes();
    plan.kernel = [=] {
      std::vector<Number> lines = x.moveToBack(axis).load<Number>(), sorted;
      Sizes order(size), places;
      for (auto line = lines.begin(); line != lines.end(); line += size) {
        std::iota(order.begin(), order.end(), 0);
        std::sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
          if (isBelow(line[i], line[j]) || isBelow(line[j], line[i]))
            return isBelow(line[i], line[j]) != descending;
          // Where no order is promised, relying on one should show.
          return stable ? i < j : j < i;
        });
        for (int64_t place : order) {
          places.push_back(place);
          sorted.push_back(line[place]);
        }
      }
      values.moveToBack(axis).store(sorted);
      indices.moveToBack(axis).store(places);
    };
  });
}
