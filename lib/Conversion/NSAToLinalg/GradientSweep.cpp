//===- GradientSweep.cpp - dx and dw in one pass --------------------------===//

#include "Conversion/NSAToLinalg/GradientSweep.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kMaxSlots = 8, kMaxSweptBlock = 1024;
static constexpr int64_t kMaxParts = 256, kMinElementsPerPart = 1 << 17;
/// Keeps the sums of all parts near a hundredth of the data.
static constexpr int64_t kMinElementsPerSum = 512;

/// Its slices have the same types as those of `model`.
static Value createZeroRow(Lowering &lowering, Value model) {
  ImplicitLocOpBuilder &b = lowering.b;
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), model);
  sizes.front() = b.getIndexAttr(1);
  auto type = cast<RankedTensorType>(model.getType());
  return lowering.fillWithZeros(tensor::EmptyOp::create(
      b, sizes, type.getElementType(), type.getEncoding()));
}

namespace {
class Sweep {
public:
  Sweep(Windows &windows, Value dy, ArrayRef<Size> shape)
      : windows(windows), lowering(windows.lowering), b(windows.b),
        blockSize(windows.windowing.blockSize), phases(windows.groupSize),
        slots(windows.windowing.countOverlaps()), shape(shape), dy(dy),
        zeros(createZeroRow(lowering, dy)),
        weights(windows.widenWeights(phases)),
        lastRows(windows.tabulateLastRows(shape[0])) {}

  std::pair<Value, Value> build();

private:
  /// A part's rows of dx, and then its sums for each slot.
  using Outputs = SmallVector<Value>;

  struct Span {
    Size token, length, phase;
    /// The last window that has begun, and the slot that it takes.
    Size lastRow, lastSlot;
    Condition isCovered;
  };

  Size chooseTokensPerPart();
  Span findSpan(const Size &token, const Size &end);
  Outputs differentiate(const Span &span, Value dx, ValueRange sums);
  Outputs sweepPart(const Size &begin, const Size &end, ValueRange outputs);
  Outputs clearSums(ValueRange sums);
  Value addParts(ValueRange sums);

  Windows &windows;
  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  int64_t blockSize, phases, slots;
  ArrayRef<Size> shape;
  Value dy, zeros, weights, lastRows;
};
} // namespace

/// Follows from the shape alone, as the order of the sums must.
Size Sweep::chooseTokensPerPart() {
  Size forThreads = lowering.max(
      lowering.countGroups(shape[0], kMaxParts),
      lowering.div(kMinElementsPerPart,
                   lowering.max(lowering.mul(shape[1], shape[2]), 1)));
  return lowering.max(forThreads,
                      lowering.div(kMinElementsPerSum * slots * phases,
                                   lowering.max(shape[2], 1)));
}

/// The longest span from `token` on that stops at or before `end`.
Sweep::Span Sweep::findSpan(const Size &token, const Size &end) {
  Span span;
  span.token = token;
  span.lastRow = windows.findLastRow(lastRows, token);
  Size next = lowering.add(span.lastRow, 1);
  Condition isLast = lowering.equal(next, windows.rows);
  Size nextStart = windows.getStart(lowering.select(isLast, 0, next));
  Size stop = lowering.select(isLast, end, lowering.min(nextStart, end));
  span.length = lowering.sub(stop, token);

  Size offset =
      lowering.sub(token, windows.getStart(lowering.max(span.lastRow, 0)));
  span.isCovered = lowering.both(lowering.atMost(0, offset),
                                 lowering.atMost(offset, blockSize - 1));
  span.lastSlot = lowering.div(offset, phases);
  span.phase = lowering.sub(offset, lowering.mul(span.lastSlot, phases));
  // The window in the last slot may end before the stride does.
  int64_t lastPhases = blockSize - (slots - 1) * phases;
  Size limit = lowering.select(lowering.atMost(lastPhases, span.phase), phases,
                               lastPhases);
  span.length = lowering.select(
      span.isCovered,
      lowering.min(span.length, lowering.sub(limit, span.phase)), span.length);
  return span;
}

/// Gives the span's rows, `dx`, and the whole of `sums`.
Sweep::Outputs Sweep::differentiate(const Span &span, Value dx,
                                    ValueRange sums) {
  enum : uint8_t { Token, Head, Channel };
  auto take = [&](Value tensor, const Size &first) {
    return lowering.extractRows(tensor, first, span.length);
  };
  SmallVector<Lowering::Indexed> inputs, outputs;
  inputs.push_back({take(windows.x, span.token), {Token, Head, Channel}});
  outputs.push_back({dx, {Token, Head, Channel}});
  for (int64_t slot = 0; slot < slots; ++slot) {
    Size row = lowering.add(span.lastRow, lowering.sub(span.lastSlot, slot));
    row = lowering.min(lowering.max(row, 0), span.lastRow);
    Size offset = lowering.add(span.phase, slot * phases);
    Condition isPresent = lowering.both(
        lowering.equal(lowering.add(windows.getStart(row), offset), span.token),
        lowering.atMost(offset, blockSize - 1));
    // One computed position gives both slices the same layout.
    row = lowering.select(isPresent, row, 0);
    auto readRow = [&](Value tensor) {
      return [&, tensor]() -> SmallVector<Value> {
        return {lowering.extractRow(tensor, row)};
      };
    };
    inputs.push_back(
        {lowering.choose(isPresent, readRow(dy), readRow(zeros)).front(),
         {Head, Channel}});
    offset = lowering.select(isPresent, offset, windows.zeroOffset);
    inputs.push_back({take(weights, offset), {Token, Head}});
    Size phase = lowering.select(isPresent, span.phase, phases);
    outputs.push_back({take(sums[slot], phase), {Token, Head}});
  }

  Outputs results = lowering.createJointGeneric(
      inputs, outputs, [&](ValueRange elements) -> SmallVector<Value> {
        Value token = lowering.convertFloat(elements[0], b.getF32Type());
        SmallVector<Value> next(elements.take_back(outputs.size()));
        for (int64_t slot = 0; slot < slots; ++slot) {
          Value gradient =
              lowering.convertFloat(elements[2 * slot + 1], b.getF32Type());
          Value term = windows.multiply(gradient, elements[2 * slot + 2]);
          next[0] = slot == 0 ? term : windows.add(next[0], term);
          next[slot + 1] = windows.accumulate(
              next[slot + 1], windows.multiply(token, gradient));
        }
        next[0] = lowering.convertFloat(next[0], windows.elementType);
        return next;
      });
  for (auto [result, output] : llvm::drop_begin(llvm::zip(results, outputs)))
    result = lowering.putBack(result, output.tensor);
  return results;
}

Sweep::Outputs Sweep::sweepPart(const Size &begin, const Size &end,
                                ValueRange outputs) {
  auto goesOn = [&](OpBuilder &, Location, ValueRange state) {
    Condition hasMore =
        lowering.atMost(lowering.add(Size(state.back()), 1), end);
    scf::ConditionOp::create(b, hasMore.value, state);
  };
  auto advance = [&](OpBuilder &, Location, ValueRange state) {
    Span span = findSpan(Size(state.back()), end);
    ValueRange sums = state.slice(1, slots);
    Value dx = lowering.extractRows(
        state.front(), lowering.sub(span.token, begin), span.length);
    Outputs next = lowering.choose(
        span.isCovered, [&] { return differentiate(span, dx, sums); },
        [&] {
          Outputs kept = {lowering.fillWithZeros(dx)};
          llvm::append_range(kept, sums);
          return kept;
        });
    next.front() = lowering.putBack(next.front(), dx);
    next.push_back(lowering.add(span.token, span.length).value);
    scf::YieldOp::create(b, next);
  };
  Outputs state(outputs);
  state.push_back(lowering.materialize(begin));
  return scf::WhileOp::create(b, TypeRange(ValueRange(state)), state, goesOn,
                              advance)
      .getResults()
      .drop_back();
}

/// The sums are few, and a vectorised fill for each slot would be a third of
/// the code to compile.
Sweep::Outputs Sweep::clearSums(ValueRange sums) {
  Value zero = arith::ConstantOp::create(b, b.getF64FloatAttr(0));
  return lowering.createLoop(
      0, 2 * phases, sums, [&](Size phase, ValueRange whole) -> Outputs {
        auto clear = [&](Size head, ValueRange state) -> Outputs {
          return llvm::map_to_vector(state, [&](Value sum) -> Value {
            return tensor::InsertOp::create(
                b, zero, sum, ValueRange{phase.value, head.value});
          });
        };
        return lowering.createLoop(0, shape[1], whole, clear);
      });
}

Value Sweep::addParts(ValueRange sums) {
  enum : uint8_t { Phase, Head, Part };
  SmallVector<Lowering::Indexed> parts, totals;
  for (Value sum : sums) {
    parts.push_back({sum, {Part, Phase, Head}});
    totals.push_back(
        {lowering.createZeros({2 * phases, shape[1]}, b.getF64Type()),
         {Phase, Head}});
  }
  Outputs added =
      lowering.createJointGeneric(parts, totals, [&](ValueRange elements) {
        SmallVector<Value> next;
        for (auto [part, total] :
             llvm::zip(elements, elements.drop_front(slots)))
          next.push_back(arith::AddFOp::create(b, total, part));
        return next;
      });

  Value dw = lowering.createEmpty({blockSize, shape[1]}, windows.elementType);
  return lowering.createGeneric({}, {dw, {Phase, Head}}, [&](ValueRange) {
    Size offset(lowering.getIndex(Phase));
    Size slot = lowering.div(offset, phases);
    Value phase = lowering.sub(offset, lowering.mul(slot, phases)).value;
    Value head = lowering.getIndex(Head), picked;
    for (auto [index, total] : llvm::enumerate(added)) {
      Value sum = tensor::ExtractOp::create(b, total, ValueRange{phase, head});
      Value isIts = lowering.equal(slot, static_cast<int64_t>(index)).value;
      picked = picked ? arith::SelectOp::create(b, isIts, sum, picked) : sum;
    }
    return lowering.convertFloat(picked, windows.elementType);
  });
}

std::pair<Value, Value> Sweep::build() {
  Size tokensPerPart = chooseTokensPerPart();
  Size parts = lowering.countGroups(shape[0], tokensPerPart);
  Outputs outputs = {lowering.createEmpty(shape, windows.elementType)};
  for (int64_t slot = 0; slot < slots; ++slot)
    outputs.push_back(
        lowering.createEmpty({parts, 2 * phases, shape[1]}, b.getF64Type()));

  outputs = lowering.createForall(
      parts, outputs, [&](const Size &part, ValueRange whole) {
        Size begin = lowering.mul(part, tokensPerPart);
        Size length =
            lowering.min(lowering.sub(shape[0], begin), tokensPerPart);
        Outputs slices = {lowering.extractRows(whole.front(), begin, length)};
        for (Value sums : whole.drop_front())
          slices.push_back(lowering.extractRow(sums, part));
        Outputs initial = clearSums(ArrayRef(slices).drop_front());
        initial.insert(initial.begin(), slices.front());
        return Lowering::Updates{
            slices, sweepPart(begin, lowering.add(begin, length), initial)};
      });
  return {outputs.front(), addParts(ArrayRef(outputs).drop_front())};
}

bool nsa::canSweep(const Windowing &windowing) {
  return windowing.countOverlaps() <= kMaxSlots &&
         windowing.blockSize <= kMaxSweptBlock;
}

std::pair<Value, Value> nsa::sweepGradients(Windows &windows, Value dy,
                                            ArrayRef<Size> shape) {
  return Sweep(windows, dy, shape).build();
}
