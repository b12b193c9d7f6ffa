//===- GradientSweep.cpp - dx and dw in one pass --------------------------===//

#include "Target/CPU/Kernels/GradientSweep.h"

#include "Target/CPU/Kernels/MapAndReduce.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kMaxOverlaps = 8, kMaxSweptBlock = 1024;
static constexpr int64_t kMaxChunks = 256, kMinElementsPerChunk = 1 << 17;
/// Keeps the sums of all chunks near a hundredth of the data.
static constexpr int64_t kMinElementsPerSum = 512;

/// Its slices have the same types as those of `model`.
static Value createZeroRow(KernelBuilder &b, Value model) {
  SmallVector<OpFoldResult> shape = tensor::getMixedSizes(b, b.getLoc(), model);
  shape.front() = b.getIndexAttr(1);
  auto type = cast<RankedTensorType>(model.getType());
  return b.fillWithZeros(tensor::EmptyOp::create(
      b, shape, type.getElementType(), type.getEncoding()));
}

namespace {
class Sweep {
public:
  Sweep(Windows &windows, Value dy, ArrayRef<Size> shape)
      : windows(windows), sizes(windows.sizes), b(windows.b),
        blockSize(windows.windowing.blockSize),
        strideOffsets(windows.groupSize),
        overlaps(windows.windowing.countOverlaps()), shape(shape), dy(dy),
        zeros(createZeroRow(b, dy)),
        weights(windows.widenWeights(strideOffsets)),
        lastRows(windows.tabulateLastRows(shape[0])) {}

  std::pair<Value, Value> build();

private:
  /// A chunk's rows of dx, and then its sums for each overlap.
  using Outputs = Values;

  struct Segment {
    Size token, length, strideOffset;
    /// The last window that has begun, and the whole strides since then.
    Size lastRow, lastOverlap;
    Condition isCovered;
  };

  Size chooseTokensPerChunk();
  Segment findSegment(const Size &token, const Size &end);
  Outputs differentiate(const Segment &segment, Value dx, ValueRange sums);
  Outputs sweepChunk(const Size &begin, const Size &end, ValueRange outputs);
  Outputs clearSums(ValueRange sums);
  Value addChunks(ValueRange sums);

  Windows &windows;
  KernelEvaluator &sizes;
  KernelBuilder &b;
  int64_t blockSize, strideOffsets, overlaps;
  ArrayRef<Size> shape;
  Value dy, zeros, weights, lastRows;
};
} // namespace

/// Follows from the shape alone, as the order of the sums must.
Size Sweep::chooseTokensPerChunk() {
  Size forThreads =
      sizes.max(sizes.countGroups(shape[0], kMaxChunks),
                sizes.div(kMinElementsPerChunk,
                          sizes.max(sizes.mul(shape[1], shape[2]), 1)));
  return sizes.max(forThreads,
                   sizes.div(kMinElementsPerSum * overlaps * strideOffsets,
                             sizes.max(shape[2], 1)));
}

/// The longest segment from `token` on that stops at or before `end`.
Sweep::Segment Sweep::findSegment(const Size &token, const Size &end) {
  Segment segment;
  segment.token = token;
  segment.lastRow = windows.findLastRow(lastRows, token);
  Size next = sizes.add(segment.lastRow, 1);
  Condition isLast = sizes.equal(next, windows.rows);
  Size nextStart = windows.getStart(sizes.select(isLast, 0, next));
  Size stop = sizes.select(isLast, end, sizes.min(nextStart, end));
  segment.length = sizes.sub(stop, token);

  Size offset =
      sizes.sub(token, windows.getStart(sizes.max(segment.lastRow, 0)));
  segment.isCovered =
      sizes.both(sizes.atMost(0, offset), sizes.atMost(offset, blockSize - 1));
  segment.lastOverlap = sizes.div(offset, strideOffsets);
  segment.strideOffset =
      sizes.sub(offset, sizes.mul(segment.lastOverlap, strideOffsets));
  // The oldest window may end before the stride does.
  int64_t lastOffsets = blockSize - (overlaps - 1) * strideOffsets;
  Size limit = sizes.select(sizes.atMost(lastOffsets, segment.strideOffset),
                            strideOffsets, lastOffsets);
  segment.length = sizes.select(
      segment.isCovered,
      sizes.min(segment.length, sizes.sub(limit, segment.strideOffset)),
      segment.length);
  return segment;
}

/// Gives the segment's rows, `dx`, and the whole of `sums`.
Sweep::Outputs Sweep::differentiate(const Segment &segment, Value dx,
                                    ValueRange sums) {
  enum : uint8_t { Token, Head, Channel };
  auto take = [&](Value tensor, const Size &first) {
    return b.extractRows(tensor, first, segment.length);
  };
  SmallVector<Indexed> inputs, outputs;
  inputs.push_back({take(windows.x, segment.token), {Token, Head, Channel}});
  outputs.push_back({dx, {Token, Head, Channel}});
  for (int64_t overlap = 0; overlap < overlaps; ++overlap) {
    Size row =
        sizes.add(segment.lastRow, sizes.sub(segment.lastOverlap, overlap));
    row = sizes.min(sizes.max(row, 0), segment.lastRow);
    Size offset = sizes.add(segment.strideOffset, overlap * strideOffsets);
    Condition isPresent = sizes.both(
        sizes.equal(sizes.add(windows.getStart(row), offset), segment.token),
        sizes.atMost(offset, blockSize - 1));
    // One computed position gives both slices the same layout.
    row = sizes.select(isPresent, row, 0);
    auto readRow = [&](Value tensor) {
      return [&, tensor]() -> Values { return {b.extractRow(tensor, row)}; };
    };
    inputs.push_back({b.choose(isPresent, readRow(dy), readRow(zeros)).front(),
                      {Head, Channel}});
    offset = sizes.select(isPresent, offset, windows.zeroOffset);
    inputs.push_back({take(weights, offset), {Token, Head}});
    Size strideOffset =
        sizes.select(isPresent, segment.strideOffset, strideOffsets);
    outputs.push_back({take(sums[overlap], strideOffset), {Token, Head}});
  }

  Outputs results =
      b.createJointGeneric(inputs, outputs, [&](ValueRange elements) -> Values {
        Value token = b.convertFloat(elements[0], b.getF32Type());
        Values next(elements.take_back(outputs.size()));
        for (int64_t overlap = 0; overlap < overlaps; ++overlap) {
          Value gradient =
              b.convertFloat(elements[2 * overlap + 1], b.getF32Type());
          Value term = windows.multiply(gradient, elements[2 * overlap + 2]);
          next[0] = overlap == 0 ? term : windows.add(next[0], term);
          next[overlap + 1] = cpu::AccumulateOp::create(
              b, next[overlap + 1], windows.multiply(token, gradient));
        }
        next[0] = b.roundResult(next[0], windows.elementType);
        return next;
      });
  results = serializeMapAndReduce(results[0].getDefiningOp<linalg::LinalgOp>());
  for (auto [result, output] : llvm::drop_begin(llvm::zip(results, outputs)))
    result = b.putBack(result, output.tensor);
  return results;
}

Sweep::Outputs Sweep::sweepChunk(const Size &begin, const Size &end,
                                 ValueRange outputs) {
  auto goesOn = [&](ValueRange state) { return b.less(state.back(), end); };
  auto advance = [&](ValueRange state) {
    Segment segment = findSegment(Size(state.back()), end);
    ValueRange sums = state.slice(1, overlaps);
    Value dx = b.extractRows(state.front(), sizes.sub(segment.token, begin),
                             segment.length);
    Outputs next = b.choose(
        segment.isCovered, [&] { return differentiate(segment, dx, sums); },
        [&] {
          Outputs kept = {b.fillWithZeros(dx)};
          llvm::append_range(kept, sums);
          return kept;
        });
    next.front() = b.putBack(next.front(), dx);
    next.push_back(sizes.add(segment.token, segment.length).value);
    return next;
  };
  Outputs state(outputs);
  state.push_back(b.index(begin));
  state = b.loopWhile(state, goesOn, advance);
  state.pop_back();
  return state;
}

/// The sums are few, and a vectorised fill for each overlap would be a third of
/// the code to compile.
Sweep::Outputs Sweep::clearSums(ValueRange sums) {
  Value zero = arith::ConstantOp::create(b, b.getF64FloatAttr(0));
  return b.loop(0, 2 * strideOffsets, sums,
                [&](Size strideOffset, ValueRange whole) -> Outputs {
                  auto clear = [&](Size head, ValueRange state) -> Outputs {
                    return llvm::map_to_vector(state, [&](Value sum) -> Value {
                      return tensor::InsertOp::create(
                          b, zero, sum,
                          ValueRange{strideOffset.value, head.value});
                    });
                  };
                  return b.loop(0, shape[1], whole, clear);
                });
}

Value Sweep::addChunks(ValueRange sums) {
  enum : uint8_t { StrideOffset, Head, Chunk };
  SmallVector<Indexed> chunks, totals;
  for (Value sum : sums) {
    chunks.push_back({sum, {Chunk, StrideOffset, Head}});
    totals.push_back(
        {b.createZeros({2 * strideOffsets, shape[1]}, b.getF64Type()),
         {StrideOffset, Head}});
  }
  Outputs added =
      b.createJointGeneric(chunks, totals, [&](ValueRange elements) {
        Values next;
        for (auto [chunk, total] :
             llvm::zip(elements, elements.drop_front(overlaps)))
          next.push_back(arith::AddFOp::create(b, total, chunk));
        return next;
      });

  Value dw = b.createEmpty({blockSize, shape[1]}, windows.elementType);
  return b.createGeneric({}, {dw, {StrideOffset, Head}}, [&](ValueRange) {
    Size offset(b.getLoopIndex(StrideOffset));
    Size overlap = sizes.div(offset, strideOffsets);
    Value strideOffset =
        sizes.sub(offset, sizes.mul(overlap, strideOffsets)).value;
    Value head = b.getLoopIndex(Head), picked;
    for (auto [index, total] : llvm::enumerate(added)) {
      Value sum =
          tensor::ExtractOp::create(b, total, ValueRange{strideOffset, head});
      Value isIts = sizes.equal(overlap, static_cast<int64_t>(index)).value;
      picked = picked ? arith::SelectOp::create(b, isIts, sum, picked) : sum;
    }
    return b.convertFloat(picked, windows.elementType);
  });
}

std::pair<Value, Value> Sweep::build() {
  Size tokensPerChunk = chooseTokensPerChunk();
  Size chunks = sizes.countGroups(shape[0], tokensPerChunk);
  Outputs outputs = {b.createEmpty(shape, windows.elementType)};
  for (int64_t overlap = 0; overlap < overlaps; ++overlap)
    outputs.push_back(
        b.createEmpty({chunks, 2 * strideOffsets, shape[1]}, b.getF64Type()));

  outputs =
      b.createForall(chunks, outputs, [&](const Size &chunk, ValueRange whole) {
        Size begin = sizes.mul(chunk, tokensPerChunk);
        Size length = sizes.min(sizes.sub(shape[0], begin), tokensPerChunk);
        Outputs slices = {b.extractRows(whole.front(), begin, length)};
        for (Value sums : whole.drop_front())
          slices.push_back(b.extractRow(sums, chunk));
        Outputs initial = clearSums(ArrayRef(slices).drop_front());
        initial.insert(initial.begin(), slices.front());
        return KernelBuilder::Updates{
            slices, sweepChunk(begin, sizes.add(begin, length), initial)};
      });
  return {outputs.front(), addChunks(ArrayRef(outputs).drop_front())};
}

bool nsa::canSweep(const Windowing &windowing) {
  return windowing.countOverlaps() <= kMaxOverlaps &&
         windowing.blockSize <= kMaxSweptBlock;
}

std::pair<Value, Value> nsa::sweepGradients(Windows &windows, Value dy,
                                            ArrayRef<Size> shape) {
  return Sweep(windows, dy, shape).build();
}
