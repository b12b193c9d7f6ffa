//===- Operators.cpp - The stand-in's other aclnn calls -------------------===//

#include "Target/Ascend/StandIn/Launch.h"
#include "aclnn_feeds_repeat.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_fill_diagonal.h"
#include "aclnnop/aclnn_gelu_backward_v2.h"
#include "aclnnop/aclnn_repeat_interleave.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace nsa_stand_in;

static void expectKnownType(const Plan &plan, const View &view) {
  expectValid(view.type != ACL_BF16 || plan.chip.hasBF16,
              "this chip has no bf16");
}

/// CANN's wrappers stage their result in the workspace.
static uint64_t countBytes(const View &view) {
  return view.count() * getElementSize(view.type);
}

static void copyElement(const View &source, int64_t from, const View &target,
                        int64_t to) {
  std::memmove(target.at(to), source.at(from), getElementSize(target.type));
}

//===----------------------------------------------------------------------===//
// GELU's gradient
//===----------------------------------------------------------------------===//

static double getGeluSlope(double x, bool usesTanh) {
  // Beyond this the slope is 0 or 1 even in f64, and infinities stay out.
  x = std::clamp(x, -40.0, 40.0);
  if (!usesTanh)
    return 0.5 * std::erfc(-x / std::sqrt(2.0)) +
           x * std::exp(-0.5 * x * x) / std::sqrt(2 * M_PI);
  double scale = std::sqrt(2 / M_PI);
  double t = std::tanh(scale * (x + 0.044715 * x * x * x));
  return 0.5 * (1 + t) +
         0.5 * x * (1 - t * t) * scale * (1 + 3 * 0.044715 * x * x);
}

aclnnStatus aclnnGeluBackwardV2GetWorkspaceSize(
    const aclTensor *gradOutput, const aclTensor *self, char *approximate,
    aclTensor *gradInput, uint64_t *workspaceSize, aclOpExecutor **executor) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View dy = plan.read(gradOutput), x = plan.read(self);
    View dx = plan.read(gradInput);
    expect(approximate, ACLNN_ERR_PARAM_NULLPTR, "approximate is null");
    bool usesTanh = std::strcmp(approximate, "tanh") == 0;
    expectValid(usesTanh || std::strcmp(approximate, "none") == 0,
                "approximate is neither none nor tanh");
    expectValid(isFloat(dy.type) && isFloat(x.type),
                "a data type is not f16, bf16 or f32");
    expectValid(dx.type == (dy.type == x.type ? x.type : ACL_FLOAT),
                "the result does not have the promoted data type");
    expectKnownType(plan, dx);
    expectValid(dx.sizes == broadcastShapes(dy.sizes, x.sizes),
                "the result does not have the broadcast shape");

    plan.workspaceSize = countBytes(dx);
    plan.kernel = [dy = dy.broadcastTo(dx.sizes), x = x.broadcastTo(dx.sizes),
                   dx, usesTanh] {
      for (int64_t i = 0, count = dx.count(); i < count; ++i)
        dx.store(i, dy.load(i) * getGeluSlope(x.load(i), usesTanh));
    };
  });
}
NSA_DEFINE_SECOND_PHASE(aclnnGeluBackwardV2)

//===----------------------------------------------------------------------===//
// Fill-diagonal and copy
//===----------------------------------------------------------------------===//

aclnnStatus aclnnInplaceFillDiagonalGetWorkspaceSize(aclTensor *selfRef,
                                                     const aclScalar *fillValue,
                                                     bool wrap,
                                                     uint64_t *workspaceSize,
                                                     aclOpExecutor **executor) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View self = plan.read(selfRef);
    double exact = plan.read(fillValue);
    expectKnownType(plan, self);
    expectValid(self.type != ACL_UINT16 && self.type != ACL_UINT32 &&
                    self.type != ACL_UINT64,
                "the data type is not supported");
    expectValid(self.rank() >= 2, "the rank is below 2");
    expectValid(self.rank() == 2 ||
                    self.sizes == Sizes(self.rank(), self.sizes[0]),
                "above rank 2 the sizes differ");
    // The kernel receives the value as an f32.
    double value = static_cast<float>(exact);
    expectValid(fits(exact, self.type) && fits(value, self.type),
                "the value overflows the data type");
    if (self.count() == 0)
      return;

    plan.workspaceSize = countBytes(self);
    plan.kernel = [=] {
      int64_t columns = self.sizes[1], step = 1, end = self.count();
      for (int64_t dim = 1; dim < self.rank(); ++dim)
        step = step * columns + 1;
      if (self.rank() == 2 && !wrap && self.sizes[0] > columns)
        end = columns * columns;
      for (int64_t position = 0; position < end; position += step)
        self.store(position, value);
    };
  });
}
NSA_DEFINE_SECOND_PHASE(aclnnInplaceFillDiagonal)

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor *selfRef,
                                             const aclTensor *src,
                                             uint64_t *workspaceSize,
                                             aclOpExecutor **executor) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View target = plan.read(selfRef), source = plan.read(src);
    expectValid(source.type == target.type, "the stand-in does not cast");
    expectValid(target.sizes == broadcastShapes(target.sizes, source.sizes),
                "the source does not broadcast to the target");
    plan.workspaceSize = source.sizes == target.sizes ? 0 : countBytes(target);
    plan.kernel = [source = source.broadcastTo(target.sizes), target] {
      for (int64_t i = 0, count = target.count(); i < count; ++i)
        copyElement(source, i, target, i);
    };
  });
}
NSA_DEFINE_SECOND_PHASE(aclnnInplaceCopy)

//===----------------------------------------------------------------------===//
// Repeating rows
//===----------------------------------------------------------------------===//

static void expectRepeatable(const Plan &plan, const View &input,
                             const View &counts, int64_t rows,
                             const View &output) {
  expectKnownType(plan, input);
  expectValid(output.type == input.type, "the data types differ");
  expectValid(counts.type == ACL_INT32 || counts.type == ACL_INT64,
              "the counts are neither i32 nor i64");
  expectValid(input.rank() > 0 && counts.sizes == Sizes{input.sizes[0]},
              "there is not one count for each row");
  Sizes shape = input.sizes;
  shape[0] = rows;
  expectValid(output.sizes == shape, "the result has the wrong shape");
  expectValid(input.count() > 0 && output.count() > 0, "a tensor is empty");
}

/// Returns the number of rows written. CANN's kernels would not notice bad
/// counts, and would write outside `output`.
static int64_t repeatRows(const View &input, const View &counts,
                          const View &output) {
  int64_t width = input.count() / input.sizes[0], written = 0;
  for (int64_t row = 0; row < input.sizes[0]; ++row) {
    double count = counts.load(row);
    expect(count >= 0 && count <= output.sizes[0] - written,
           ACL_ERROR_RT_INTERNAL_ERROR,
           "a count is negative, or the counts exceed the result's rows");
    for (int64_t end = written + static_cast<int64_t>(count); written < end;
         ++written)
      for (int64_t i = 0; i < width; ++i)
        copyElement(input, row * width + i, output, written * width + i);
  }
  return written;
}

aclnnStatus aclnnRepeatInterleaveWithDimGetWorkspaceSize(
    const aclTensor *self, const aclTensor *repeats, int64_t dim,
    int64_t outputSize, aclTensor *out, uint64_t *workspaceSize,
    aclOpExecutor **executor) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View input = plan.read(self), counts = plan.read(repeats);
    View output = plan.read(out);
    expectValid(dim == 0, "the stand-in repeats only along dimension 0");
    expectValid(input.type != ACL_DOUBLE, "the data type is not supported");
    expectRepeatable(plan, input, counts, outputSize, output);
    plan.workspaceSize = countBytes(output);
    plan.kernel = [=] {
      expect(repeatRows(input, counts, output) == outputSize,
             ACL_ERROR_RT_INTERNAL_ERROR,
             "the counts do not add up to the output size");
    };
  });
}
NSA_DEFINE_SECOND_PHASE(aclnnRepeatInterleaveWithDim)

aclnnStatus aclnnFeedsRepeatGetWorkspaceSize(const aclTensor *feeds,
                                             const aclTensor *feedsRepeatTimes,
                                             int64_t outputFeedsSize,
                                             const aclTensor *out,
                                             uint64_t *workspaceSize,
                                             aclOpExecutor **executor) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View input = plan.read(feeds), counts = plan.read(feedsRepeatTimes);
    View output = plan.read(out);
    // The one chip without bf16 is also the one without this kernel.
    expect(plan.chip.hasBF16, ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
           "this chip has no kernel for the operator");
    expectValid(isFloat(input.type), "the data type is not f16, bf16 or f32");
    expectRepeatable(plan, input, counts, outputFeedsSize, output);
    expectValid(static_cast<int64_t>(countBytes(counts)) <
                    plan.chip.bufferBytes / 4,
                "the counts take a quarter of the unified buffer or more");
    plan.kernel = [=] {
      int64_t rows = repeatRows(input, counts, output);
      expect(rows <= 1 << 24, ACL_ERROR_RT_INTERNAL_ERROR,
             "the sum of the counts is not exact in f32");
      int64_t count = output.count();
      for (int64_t i = count / outputFeedsSize * rows; i < count; ++i)
        output.store(i, 0);
    };
  });
}
NSA_DEFINE_SECOND_PHASE(aclnnFeedsRepeat)
