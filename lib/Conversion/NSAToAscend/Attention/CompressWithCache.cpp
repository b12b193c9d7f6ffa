//===- CompressWithCache.cpp - Launching the cache update -----------------===//

#include "Conversion/NSAToAscend/DeviceView.h"
#include "Dialect/NSA/Shape/Compress.h"

using namespace mlir;
using namespace mlir::nsa;

/// CANN's kernel would write to a slot of -1, so it gets only the sequences
/// that write. The result already holds the cache.
void CompressWithCacheOp::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                        ArrayRef<DeviceResult> results) {
  Windowing windowing{getBlockSize(), getStride(), getSeqLenType(),
                      Layout::TND};
  Size columns = host.getSize(operands.getPages(), 1);
  Value lengths = host.createArray(), slots = host.createArray();
  Value pages = host.createArray();
  auto addSequence = [&](Size sequence, Size entry, Shape state) -> Shape {
    Size length = windowing.getLength(host, state[0], entry);
    Size slot = host.readEntry(getSlotsMutable().getOperandNumber(), sequence);
    Condition hasSlot = host.atMost(0, slot);
    Condition writes =
        host.both(hasSlot, windowing.completesWindow(host, length));
    host.b.branch(writes, [&] {
      host.append(lengths, length);
      host.append(slots, slot);
      host.b.repeat(0, columns, [&](const Size &column) {
        host.append(pages, host.readEntry(getPagesMutable().getOperandNumber(),
                                          {sequence, column}));
      });
    });
    return {host.add(state[0], length),
            host.select(writes, host.add(state[1], 1), state[1])};
  };
  Size writers = host.forEachEntry(getLensMutable().getOperandNumber(), {0, 0},
                                   addSequence)[1];

  DeviceView x(host, operands.getX()), cache(host, results.front());
  Type i32 = host.b.getI32Type();
  callOperator(
      host, "NsaCompressWithCache",
      {x, operands.getW(), DeviceView::ofArray(host, slots, writers, i32),
       lengths,
       DeviceView::ofArray(host, pages, host.mul(writers, columns), i32)
           .reshape({writers, columns}),
       getBlockSize(), getStride(), x.getSize(1), cache.mergeLeading(2)});
}
