//===- Indexing.cpp - Operators that follow indices or counts -------------===//
//
// CANN's kernels trust these values, and would go outside their tensors.
//
//===----------------------------------------------------------------------===//

#include "Target/Ascend/StandIn/Launch.h"
#include "aclnn_feeds_repeat.h"
#include "aclnnop/aclnn_index_copy.h"
#include "aclnnop/aclnn_index_select.h"
#include "aclnnop/aclnn_repeat_interleave.h"

#include <set>

using namespace nsa_stand_in;

static Sizes loadIndices(const View &indices, int64_t size) {
  Sizes values = indices.load<int64_t>();
  for (int64_t index : values)
    expectData(index >= 0 && index < size, "an index is out of range");
  return values;
}

/// Requires that `listed` is `whole` with a slice for each of the `indices`.
static void expectSlices(const View &whole, int64_t axis, const View &indices,
                         const View &listed) {
  expectValid(indices.rank() <= 1, "the indices have a rank above 1");
  Sizes shape = whole.sizes;
  shape[axis] = indices.count();
  expectValid(listed.sizes == shape, "there is not one slice for each index");
}

NSA_DEFINE_OPERATOR(aclnnIndexSelect, const aclTensor *self, int64_t dim,
                    const aclTensor *index, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(self), indices = plan.read(index, kIndices);
    View y = plan.write(out, typeSet(x.type));
    int64_t axis = x.getAxis(dim);
    expectSlices(x, axis, indices, y);
    plan.kernel = [=] {
      int64_t place = 0;
      for (int64_t index : loadIndices(indices, x.sizes[axis]))
        y.slice(axis, place++, 1).assign(x.slice(axis, index, 1));
    };
  });
}

NSA_DEFINE_OPERATOR(aclnnInplaceIndexCopy, aclTensor *selfRef, int64_t dim,
                    const aclTensor *index, const aclTensor *source) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View y = plan.write(selfRef, kCommonTypes);
    View x = plan.read(source, typeSet(y.type));
    View indices = plan.read(index, kIndices);
    int64_t axis = y.getAxis(dim);
    expectSlices(y, axis, indices, x);
    plan.kernel = [=] {
      std::set<int64_t> written;
      int64_t place = 0;
      for (int64_t index : loadIndices(indices, y.sizes[axis])) {
        expectData(written.insert(index).second, "two writes would race");
        y.slice(axis, index, 1).assign(x.slice(axis, place++, 1));
      }
    };
  });
}

//===----------------------------------------------------------------------===//
// Repeating rows
//===----------------------------------------------------------------------===//

static void expectRepeatable(const View &input, const View &counts,
                             int64_t rows, const View &output) {
  expectValid(input.rank() > 0 && counts.sizes == Sizes{input.sizes[0]},
              "there is not one count for each row");
  Sizes shape = input.sizes;
  shape[0] = rows;
  expectValid(output.sizes == shape, "the result has the wrong shape");
  expectValid(input.count() > 0 && output.count() > 0, "a tensor is empty");
}

/// Returns the number of rows written.
static int64_t repeatRows(const View &input, const View &counts,
                          const View &output) {
  int64_t row = 0, written = 0;
  for (int64_t count : counts.load<int64_t>()) {
    expectData(count >= 0 && count <= output.sizes[0] - written,
               "a count is negative, or the counts exceed the result's rows");
    output.slice(0, written, count).assign(input.slice(0, row++, 1));
    written += count;
  }
  return written;
}

NSA_DEFINE_OPERATOR(aclnnRepeatInterleaveWithDim, const aclTensor *self,
                    const aclTensor *repeats, int64_t dim, int64_t outputSize,
                    aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View input = plan.read(self, kCommonTypes & ~typeSet(ACL_DOUBLE));
    View counts = plan.read(repeats, kIndices);
    View output = plan.write(out, typeSet(input.type));
    expectValid(dim == 0, "the stand-in repeats only along dimension 0");
    expectRepeatable(input, counts, outputSize, output);
    plan.workspaceSize += output.countBytes();
    plan.kernel = [=] {
      expectData(repeatRows(input, counts, output) == outputSize,
                 "the counts do not add up to the output size");
    };
  });
}

NSA_DEFINE_OPERATOR(aclnnFeedsRepeat, const aclTensor *feeds,
                    const aclTensor *feedsRepeatTimes, int64_t outputFeedsSize,
                    const aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    // The chips without bf16 are also those without this kernel.
    expect(plan.chip.hasBF16, ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
           "this chip has no kernel for the operator");
    View input = plan.read(feeds, kCoreFloats);
    View counts = plan.read(feedsRepeatTimes, kIndices);
    View output = plan.write(out, typeSet(input.type));
    expectRepeatable(input, counts, outputFeedsSize, output);
    expectValid(counts.countBytes() < plan.chip.bufferBytes / 4,
                "the counts take a quarter of the unified buffer or more");
    plan.kernel = [=] {
      int64_t rows = repeatRows(input, counts, output);
      expectData(rows <= 1 << 24, "the sum of the counts is not exact in f32");
      output.slice(0, rows, outputFeedsSize - rows).generate([] { return 0; });
    };
  });
}
