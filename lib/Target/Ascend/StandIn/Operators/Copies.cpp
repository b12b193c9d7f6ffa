//===- Copies.cpp - Operators that copy, cast and fill --------------------===//

#include "Target/Ascend/StandIn/Launch.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_fill_diagonal.h"
#include "aclnnop/aclnn_fill_scalar.h"
#include "aclnnop/aclnn_permute.h"
#include "aclnnop/aclnn_slice.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>

using namespace nsa_stand_in;

static void planAssignment(Plan &plan, const View &source, const View &target) {
  expectValid(source.sizes == target.sizes, "the result has the wrong shape");
  plan.kernel = [=] { target.assign(source); };
}

NSA_DEFINE_OPERATOR(aclnnInplaceCopy, aclTensor *selfRef,
                    const aclTensor *src) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View target = plan.write(selfRef), source = plan.read(src);
    plan.worksInPlace = true;
    // The wrapper leaves a small copy to the runtime.
    plan.canRepeat = source.type != target.type ||
                     source.sizes != target.sizes || !source.isContiguous() ||
                     !target.isContiguous() || target.countBytes() > 400000;
    planAssignment(
        plan, source.broadcastTo(broadcastShapes(target.sizes, source.sizes)),
        target);
  });
}

NSA_DEFINE_OPERATOR(aclnnCast, const aclTensor *self, aclDataType dtype,
                    aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planAssignment(plan, plan.read(self), plan.write(out));
    expectValid(out->view.type == dtype, "the result has another data type");
  });
}

NSA_DEFINE_OPERATOR(aclnnPermute, const aclTensor *self,
                    const aclIntArray *dims, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(self);
    Sizes axes = plan.read(dims);
    for (int64_t &axis : axes)
      axis = x.getAxis(axis);
    expectValid(axes.size() == x.sizes.size() &&
                    std::set(axes.begin(), axes.end()).size() == axes.size(),
                "the dimensions are no permutation");
    planAssignment(plan, x.permute(axes), plan.write(out, typeSet(x.type)));
  });
}

NSA_DEFINE_OPERATOR(aclnnSlice, const aclTensor *self, int64_t dim,
                    int64_t start, int64_t end, int64_t step, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(self, kCommonTypes & ~typeSet(ACL_DOUBLE, ACL_INT16));
    expectValid(step > 0, "the step is not positive");
    int64_t axis = x.getAxis(dim), size = x.sizes[axis];
    start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size);
    end = std::clamp(end < 0 ? end + size : end, start, size);
    int64_t count = end > start ? (end - start - 1) / step + 1 : 0;
    planAssignment(plan, x.slice(axis, start, count, step),
                   plan.write(out, typeSet(x.type)));
  });
}

NSA_DEFINE_OPERATOR(aclnnCat, const aclTensorList *tensors, int64_t dim,
                    aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    std::vector<View> parts = plan.read(tensors, kCommonTypes), places;
    View result = plan.write(out, kCommonTypes);
    int64_t axis = result.getAxis(dim), end = 0;
    for (const View &part : parts) {
      expectValid(canCast(part.type, result.type),
                  "a part cannot be cast to the type of the result");
      expectValid(part.rank() == result.rank() &&
                      part.sizes[axis] <= result.sizes[axis] - end,
                  "a part does not fit the result");
      places.push_back(result.slice(axis, end, part.sizes[axis]));
      expectValid(part.sizes == places.back().sizes,
                  "a part does not fit the result");
      end += part.sizes[axis];
    }
    expectValid(end == result.sizes[axis], "the parts do not fill the result");
    plan.kernel = [=] {
      for (size_t i = 0; i < parts.size(); ++i)
        places[i].assign(parts[i]);
    };
  });
}

//===----------------------------------------------------------------------===//
// Fills
//===----------------------------------------------------------------------===//

NSA_DEFINE_OPERATOR(aclnnInplaceFillScalar, aclTensor *selfRef,
                    const aclScalar *value) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    plan.kernel = [self = plan.write(selfRef, kCommonTypes),
                   fill = plan.read(value).value] {
      self.generate([=] { return fill; });
    };
  });
}

/// Whether `value` is in the range of `type`, as CANN judges a scalar.
static bool fits(Number value, aclDataType type) {
  if (isIn(type, typeSet(ACL_BF16, ACL_BOOL, ACL_DOUBLE)))
    return true;
  if (isIn(type, kFloats))
    return !std::isfinite(value) ||
           std::fabs(value) <= (type == ACL_FLOAT ? FLT_MAX : 65504);
  if (type == ACL_UINT8)
    return std::fabs(value) <= 255;
  double end = std::ldexp(1, 8 * static_cast<int>(getElementSize(type)) - 1);
  return value >= -end && value < end;
}

NSA_DEFINE_OPERATOR(aclnnInplaceFillDiagonal, aclTensor *selfRef,
                    const aclScalar *fillValue, bool wrap) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View self = plan.write(selfRef, kCommonTypes);
    Number exact = plan.read(fillValue).value;
    // The wrapper takes more, but its manual does not.
    expectValid(self.rank() == 2, "the rank is not 2");
    // The kernel receives the value as an f32.
    Number value = static_cast<float>(exact);
    expectValid(fits(exact, self.type) && fits(value, self.type),
                "the value overflows the data type");

    plan.workspaceSize += self.countBytes();
    plan.kernel = [=] {
      int64_t columns = self.sizes[1], step = columns + 1;
      int64_t end =
          wrap ? self.count() : std::min(self.count(), columns * columns);
      Cursor cursor(self);
      for (int64_t position = 0; position < end; ++position)
        if (char *element = cursor.next(); position % step == 0)
          storeNumber(element, self.type, value);
    };
  });
}
