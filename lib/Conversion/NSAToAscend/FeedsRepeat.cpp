//===- FeedsRepeat.cpp - Launching feeds-repeat ---------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"

using namespace mlir;
using namespace mlir::nsa;

/// The custom kernel checks neither of these.
static void requireCustomKernelLimits(HostCodeBuilder &host, Value times,
                                      const Size &rows, const Size &total) {
  // The counts must take less than a quarter of a core's buffer.
  int64_t maxRows = 48000 / ascend::getElementSize(
                                ascend::getContents(times).getElementType());
  host.require(host.atMost(rows, maxRows),
               "expected at most {} entries in 'times' for aclnnFeedsRepeat, "
               "but found {}",
               {maxRows, rows});
  int64_t maxTotal = 1 << 24;
  host.require(host.atMost(total, maxTotal),
               "expected the sum of 'times' to be at most {}, as "
               "aclnnFeedsRepeat adds in f32, but found {}",
               {maxTotal, total});
}

AscendSupport FeedsRepeatOp::getAscendSupport() {
  return {{kFloatTypes, kFloatTypes, kFloatTypes, ""}, {}};
}

void FeedsRepeatOp::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                  ArrayRef<DeviceResult> results) {
  const DeviceResult &y = results.front();
  host.b.unless(host.isEmpty(y.shape), [&] {
    auto addCount = [&](Size, Size count, Shape sum) -> Shape {
      return {host.add(sum.front(), count)};
    };
    Size total = host.scan(host.getOperand(1, "times"), {0}, addCount).front();
    Size rows = host.getSize(operands.getFeeds(), 0);
    // As matrices, tensors of any rank are within aclnn's limit.
    Size width = host.product(ArrayRef(y.shape).drop_front());
    auto viewRows = [&](Value tensor, const Size &first, const Size &count) {
      return host.view(tensor, host.mul(first, width), {count, width});
    };
    Condition isAllPadding =
        host.either(host.equal(rows, 0), host.equal(total, 0));

    if (host.usesCustomKernels()) {
      auto zeroAll = [&] { host.zero(y.tensor); };
      return host.b.branch(isAllPadding, zeroAll, [&] {
        requireCustomKernelLimits(host, operands.getTimes(), rows, total);
        Value feeds = viewRows(operands.getFeeds(), 0, rows);
        Value output = viewRows(y.tensor, 0, y.shape[0]);
        host.launch<ascend::FeedsRepeatOp>(feeds, operands.getTimes(),
                                           host.b.index(y.shape[0]), output);
      });
    }
    host.b.unless(isAllPadding, [&] {
      Value feeds = viewRows(operands.getFeeds(), 0, rows);
      Value output = viewRows(y.tensor, 0, total);
      host.launch<ascend::RepeatInterleaveOp>(feeds, operands.getTimes(),
                                              host.b.index(total), output);
    });
    host.zero(viewRows(y.tensor, total, host.sub(y.shape[0], total)));
  });
}
