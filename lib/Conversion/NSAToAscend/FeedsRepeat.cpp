//===- FeedsRepeat.cpp - Launching feeds-repeat ---------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/DeviceView.h"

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
  const Shape &shape = results.front().shape;
  host.b.unless(host.isEmpty(shape), [&] {
    auto addCount = [&](Size, Size count, Shape sum) -> Shape {
      return {host.add(sum.front(), count)};
    };
    Size total = host.scan(host.getOperand(1, "times"), {0}, addCount).front();
    // As matrices, tensors of any rank are within aclnn's limit.
    Size rows = host.getSize(operands.getFeeds(), 0);
    Size width = host.product(ArrayRef(shape).drop_front());
    auto feeds = DeviceView(host, operands.getFeeds()).reshape({rows, width});
    auto y = DeviceView(host, results.front()).reshape({shape[0], width});
    Value times = operands.getTimes();
    Condition isAllPadding =
        host.either(host.equal(rows, 0), host.equal(total, 0));

    if (host.usesCustomKernels()) {
      auto zeroAll = [&] { y.fill(0); };
      return host.b.branch(isAllPadding, zeroAll, [&] {
        requireCustomKernelLimits(host, times, rows, total);
        Value input = feeds.materialize(), output = y.materialize();
        host.launch<ascend::FeedsRepeatOp>(input, times, host.b.index(shape[0]),
                                           output);
      });
    }
    host.b.unless(isAllPadding, [&] {
      Value input = feeds.materialize();
      Value output = y.slice(0, 0, total).materialize();
      host.launch<ascend::RepeatInterleaveOp>(input, times, host.b.index(total),
                                              output);
    });
    y.slice(0, total, host.sub(shape[0], total)).fill(0);
  });
}
