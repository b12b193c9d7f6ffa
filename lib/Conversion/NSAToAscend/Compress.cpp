//===- Compress.cpp - Launching compress and its gradient -----------------===//

#include "Dialect/NSA/Shape/Compress.h"

#include "Conversion/NSAToAscend/DeviceView.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Sequences as CANN takes them.
struct Sequences {
  /// The host array of their end offsets.
  Value ends;
  /// The last of those, and their number.
  Size tokens, count;
};

/// The sequences that have a window, as if they lay side by side.
struct PackedSequences : Sequences {
  /// Neighbours form a run. Run i starts at the token `runTokens[i]`, and fills
  /// the packed rows from `runRows[i]` up to `runRows[i + 1]`.
  Value runTokens, runRows;
  Size runs;
};
} // namespace

/// The sequences of an op without `lens`: one, or a batch of equal ones.
static Sequences getEqualSequences(HostCodeBuilder &host,
                                   ArrayRef<Size> xShape) {
  Size length = xShape.end()[-3], count = host.product(xShape.drop_back(3));
  Value ends = host.createArray();
  host.b.repeat(0, count, [&](const Size &index) {
    host.append(ends, host.mul(host.add(index, 1), length));
  });
  return {ends, host.mul(count, length), count};
}

static Sequences getRaggedSequences(HostCodeBuilder &host,
                                    const Windowing &windowing, unsigned lens) {
  Value ends = host.createArray();
  auto addSequence = [&](Size, Size entry, Shape state) -> Shape {
    Size end = windowing.seqLenType == SeqLenType::Lengths
                   ? host.add(state[0], entry)
                   : entry;
    host.append(ends, end);
    return {end};
  };
  return {ends, host.forEachEntry(lens, {0}, addSequence).front(), {}};
}

static PackedSequences packSequences(HostCodeBuilder &host,
                                     const Windowing &windowing,
                                     unsigned lens) {
  Value ends = host.createArray();
  Value runTokens = host.createArray(), runRows = host.createArray();
  auto addSequence = [&](Size, Size entry, Shape state) -> Shape {
    Size begin = state[0], rows = state[1], runEnd = state[2], runs = state[3];
    Size length = windowing.getLength(host, begin, entry);
    Size end = host.add(begin, length), newRows = host.add(rows, length);
    Condition hasWindow = host.atMost(windowing.blockSize, length);
    Condition extendsRun = host.equal(begin, runEnd);
    host.b.branch(hasWindow, [&] {
      host.append(ends, newRows);
      host.b.unless(extendsRun, [&] {
        host.append(runTokens, begin);
        host.append(runRows, rows);
      });
    });
    Size newRuns = host.select(extendsRun, runs, host.add(runs, 1));
    return {end, host.select(hasWindow, newRows, rows),
            host.select(hasWindow, end, runEnd),
            host.select(hasWindow, newRuns, runs),
            host.add(state[4], host.select(hasWindow, 1, 0))};
  };
  Shape totals = host.forEachEntry(lens, {0, 0, -1, 0, 0}, addSequence);
  host.append(runRows, totals[1]);
  return {{ends, totals[1], totals[4]}, runTokens, runRows, totals[3]};
}

void CompressOp::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                               ArrayRef<DeviceResult> results) {
  const DeviceResult &y = results.front();
  host.b.unless(host.isEmpty(y.shape), [&] {
    Sequences sequences =
        getLens() ? getRaggedSequences(host, Windowing::of(*this), 2)
                  : getEqualSequences(host, host.getSizes(operands.getX()));
    DeviceView rows = DeviceView(host, y).mergeLeading(2);
    Value x = DeviceView(host, operands.getX())
                  .mergeLeading(2)
                  .slice(0, 0, sequences.tokens)
                  .materialize();
    host.launch<ascend::NsaCompressOp>(x, operands.getW(), sequences.ends,
                                       rows.materialize(), getBlockSize(),
                                       getStride());
  });
}

/// The gradient kernel's sums for `dw` reach over this many elements of a head.
static constexpr int64_t kMaxWholeHead = 512;

/// A wider head is cut in two, and the second halves follow the first as more
/// sequences. So `dw` is still rounded once.
static void launchOnHalfHeads(CompressGradOp op, const Sequences &sequences,
                              const DeviceView &dy, const DeviceView &x,
                              Value w, const DeviceView &dx, Value dw) {
  HostCodeBuilder &host = x.getHost();
  Size half = host.mul(host.countGroups(x.getSize(2), 32), 16);
  auto allocateHalves = [&](const DeviceView &whole) {
    return DeviceView::allocate(
        host, whole.getElementType(),
        {host.mul(whole.getSize(0), 2), whole.getSize(1), half});
  };
  auto move = [&](const DeviceView &whole, const DeviceView &halves,
                  bool isCutting) {
    Size rows = whole.getSize(0);
    for (int64_t side : {0, 1}) {
      Size width = side == 0 ? half : host.sub(whole.getSize(2), half);
      DeviceView part = whole.slice(2, host.mul(half, side), width);
      DeviceView place =
          halves.slice(0, host.mul(rows, side), rows).slice(2, 0, width);
      isCutting ? place.assign(part) : part.assign(place);
    }
  };
  auto cut = [&](const DeviceView &whole) {
    DeviceView halves = allocateHalves(whole);
    halves.fill(0);
    move(whole, halves, /*isCutting=*/true);
    return halves.materialize();
  };

  Value ends = host.createArray();
  for (const Size &offset : {Size(0), sequences.tokens})
    host.b.repeat(0, sequences.count, [&](const Size &index) {
      host.append(ends,
                  host.add(host.readArray(sequences.ends, index), offset));
    });
  Value dyHalves = cut(dy), xHalves = cut(x);
  DeviceView dxHalves = allocateHalves(dx);
  host.launch<ascend::NsaCompressGradOp>(dyHalves, xHalves, w, ends,
                                         dxHalves.materialize(), dw,
                                         op.getBlockSize(), op.getStride());
  move(dx, dxHalves, /*isCutting=*/false);
}

/// CANN's kernel must not meet a sequence without a window between two others.
/// A launch for each run would round `dw` once a run, so the runs are packed
/// for a single launch instead.
void CompressGradOp::lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                                   ArrayRef<DeviceResult> results) {
  DeviceView dy = DeviceView(host, operands.getDy()).mergeLeading(2);
  DeviceView dx = DeviceView(host, results[0]).mergeLeading(2);
  // The rule may know sizes that the operands' types do not show.
  DeviceView x = DeviceView(host, operands.getX()).reshape(dx.getSizes());
  Value w = operands.getW(), dw = results[1].tensor;
  auto launch = [&](const Sequences &sequences, const DeviceView &input,
                    const DeviceView &gradient) {
    auto launchOnWholeHeads = [&] {
      Value dyRows = dy.materialize(), xRows = input.materialize();
      host.launch<ascend::NsaCompressGradOp>(dyRows, xRows, w, sequences.ends,
                                             gradient.materialize(), dw,
                                             getBlockSize(), getStride());
    };
    host.b.branch(
        host.atMost(x.getSize(2), kMaxWholeHead), launchOnWholeHeads, [&] {
          launchOnHalfHeads(*this, sequences, dy, input, w, gradient, dw);
        });
  };
  auto zeroBoth = [&] {
    dx.fill(0);
    host.zero(dw);
  };

  Condition hasNoWindow = host.isEmpty(dy.getSizes());
  Condition isEmpty = host.either(hasNoWindow, host.isEmpty(dx.getSizes()));
  host.b.branch(isEmpty, zeroBoth, [&] {
    if (!getLens())
      return launch(getEqualSequences(host, results[0].shape), x, dx);

    PackedSequences packed = packSequences(host, Windowing::of(*this), 3);
    host.b.unless(host.equal(packed.tokens, dx.getSize(0)),
                  [&] { dx.fill(0); });
    auto launchInPlace = [&] {
      Size first = host.readArray(packed.runTokens, 0);
      DeviceView input = x.slice(0, first, packed.tokens);
      launch(packed, input, dx.slice(0, first, packed.tokens));
    };
    auto copyRuns = [&](const DeviceView &spread, const DeviceView &dense,
                        bool isPacking) {
      host.b.repeat(0, packed.runs, [&](const Size &run) {
        Size row = host.readArray(packed.runRows, run);
        Size count =
            host.sub(host.readArray(packed.runRows, host.add(run, 1)), row);
        DeviceView tokens =
            spread.slice(0, host.readArray(packed.runTokens, run), count);
        DeviceView rows = dense.slice(0, row, count);
        isPacking ? rows.assign(tokens) : tokens.assign(rows);
      });
    };
    host.b.branch(host.equal(packed.runs, 1), launchInPlace, [&] {
      DeviceView packedX = x.allocateRows(packed.tokens);
      DeviceView packedDx = x.allocateRows(packed.tokens);
      copyRuns(x, packedX, /*isPacking=*/true);
      launch(packed, packedX, packedDx);
      copyRuns(dx, packedDx, /*isPacking=*/false);
    });
  });
}
