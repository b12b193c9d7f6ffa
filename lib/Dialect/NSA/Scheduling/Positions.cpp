//===- Positions.cpp - Tiles along positional axes ------------------------===//
//
// An op finds its place along such an axis from a list: of lengths, counts or
// slots. So the op in a tile gets a list that describes the tile alone.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Scheduling/Tile.h"
#include "Dialect/NSA/Shape/Attention.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Reads the lists of a whole op, and builds those of its tile.
class ListBuilder {
public:
  explicit ListBuilder(Tile &tile)
      : sizes(tile.b, tile.plan.op, /*emitsChecks=*/false), tile(tile),
        b(tile.b) {}

  Value count(OpOperand &list) { return tile.getSize(list.get(), 0); }

  Value read(OpOperand &list, Value position) {
    return b.index(sizes.readEntry(list.getOperandNumber(), Size(position)));
  }

  /// The length of sequence `position`, which starts at `begin`.
  Value readLength(OpOperand &list, SeqLenType type, Value position,
                   Value begin) {
    return b.index(getSequenceLength(sizes, type, begin, read(list, position)));
  }

  /// Builds a list. `step` gives an entry, followed by the next state.
  Values build(Value count, Values state, CodeBuilder::LoopBody step) {
    state.insert(state.begin(),
                 tensor::EmptyOp::create(b, ArrayRef(getAsOpFoldResult(count)),
                                         b.getI64Type()));
    return b.loop(0, count, state, [&](Value position, ValueRange carried) {
      Values next = step(position, carried.drop_front());
      Value entry = arith::IndexCastOp::create(b, b.getI64Type(), next[0]);
      next[0] = tensor::InsertOp::create(b, entry, carried[0], position);
      return next;
    });
  }

  /// How many of the rows from `begin` to `end` each sequence has.
  Value clip(OpOperand &list, SeqLenType type, Value begin, Value end) {
    auto step = [&](Value position, ValueRange state) -> Values {
      Value first = state[0];
      Value last = b.add(first, readLength(list, type, position, first));
      return {b.max(b.sub(b.min(last, end), b.max(first, begin)), 0), last};
    };
    return build(count(list), {b.index(0)}, step).front();
  }

  IRShapeEvaluator sizes;

private:
  Tile &tile;
  CodeBuilder &b;
};
} // namespace

static Span toSpan(Value offset, Value size) {
  return {getAsOpFoldResult(offset), getAsOpFoldResult(size)};
}

/// The tile's tokens run from the start of its first window to the end of its
/// last.
static void position(Tile &tile, CompressOp op) {
  CodeBuilder &b = tile.b;
  Windowing windowing = Windowing::of(op);
  unsigned axis = op.getLayout() == Layout::BSND ? 1 : 0;
  Value first = b.index(tile.getSpan(axis).offset);
  Value count = b.index(tile.getSpan(axis).size), steps = b.sub(count, 1);
  Value begin = b.mul(first, windowing.stride);
  Value distance = b.mul(steps, windowing.stride);

  ListBuilder lists(tile);
  if (op.getLens()) {
    OpOperand &lens = op.getLensMutable()[0];
    Value rows[] = {first, b.add(first, steps)}, zero = b.index(0);
    auto step = [&](Value position, ValueRange state) {
      Value token = state[0], row = state[1];
      Value length =
          lists.readLength(lens, windowing.seqLenType, position, token);
      Value windows = b.index(windowing.countWindows(lists.sizes, length));
      Values next = {b.add(token, length), b.add(row, windows)};
      for (auto [wanted, found] : llvm::zip_equal(rows, state.drop_front(2))) {
        Value start = b.add(token, b.mul(b.sub(wanted, row), windowing.stride));
        next.push_back(b.select(b.less(wanted, row), found, start));
      }
      return next;
    };
    Values found = b.loop(0, lists.count(lens), {zero, zero, zero, zero}, step);
    begin = found[2];
    distance = b.sub(found[3], begin);
  }
  Value isEmpty = b.equal(count, 0);
  begin = b.select(isEmpty, b.index(0), begin);
  Value tokens =
      b.select(isEmpty, b.index(0), b.add(distance, windowing.blockSize));
  tile.boxes[0][axis] = toSpan(begin, tokens);
  if (!op.getLens())
    return;
  auto copy = cast<CompressOp>(tile.copy);
  copy.getLensMutable().assign(lists.clip(op.getLensMutable()[0],
                                          windowing.seqLenType, begin,
                                          b.add(begin, tokens)));
  copy.setSeqLenType(SeqLenType::Lengths);
}

/// A tile of queries is a chunked prefill: the sequence in which it ends is cut
/// off there, so that its queries are that sequence's last tokens.
template <typename OpT>
static void positionAttention(Tile &tile, OpT op) {
  CodeBuilder &b = tile.b;
  ListBuilder lists(tile);
  AttentionView view(op, lists.sizes);
  SeqLenType type = view.keys.seqLenType;
  auto [begin, count] = tile.getRange(0, *view.q);
  Value end = b.add(begin, count), lens, queries, rows;
  auto countRows = [&](Value length) {
    return b.index(view.keys.countRows(lists.sizes, length));
  };

  if (view.lens) {
    OpOperand &asked = view.queries ? *view.queries : *view.lens;
    queries = lists.clip(asked, type, begin, end);
    auto step = [&](Value position, ValueRange state) -> Values {
      Value length = lists.readLength(*view.lens, type, position, state[0]);
      Value own = lists.readLength(asked, type, position, state[1]);
      Value last = b.add(state[1], own);
      Value kept = b.sub(length, b.min(b.max(b.sub(last, end), 0), own));
      return {kept, b.add(state[0], length), last,
              b.add(state[2], countRows(kept))};
    };
    Values built = lists.build(lists.count(asked), Values(3, b.index(0)), step);
    lens = built.front();
    rows = built.back();
  } else {
    auto toList = [&](Value entry) -> Value {
      Value wide = arith::IndexCastOp::create(b, b.getI64Type(), entry);
      return tensor::FromElementsOp::create(b, wide);
    };
    lens = toList(end);
    queries = toList(count);
    rows = countRows(end);
  }

  auto copy = cast<OpT>(tile.copy);
  copy.getLensMutable().assign(lens);
  copy.getQueriesMutable().assign(queries);
  copy.setSeqLenType(SeqLenType::Lengths);
  // Unpaged windows must be exactly those of the sequences.
  if (view.keys.kind == KeyPattern::Compressed && !view.pages)
    for (OpOperand *operand : {view.k, view.v})
      tile.boxes[operand->getOperandNumber()][0] = toSpan(b.index(0), rows);
}

/// `output_size` is an attribute, so a tile of a dynamic size is computed at
/// the largest size that it can have.
static void position(Tile &tile, FeedsRepeatOp op) {
  CodeBuilder &b = tile.b;
  Span &rows = tile.boxes.back().front();
  Value begin = b.index(rows.offset), end = b.add(begin, b.index(rows.size));
  int64_t size = std::min(getUpperBound(rows.size).value_or(INT64_MAX),
                          op.getOutputSize());
  rows.size = b.getIndexAttr(size);
  auto copy = cast<FeedsRepeatOp>(tile.copy);
  copy.getTimesMutable().set(ListBuilder(tile).clip(
      op.getTimesMutable(), SeqLenType::Lengths, begin, end));
  copy.setOutputSize(size);
}

/// Slots are counted within the tile, and those outside it are skipped.
static void position(Tile &tile, CompressWithCacheOp op) {
  CodeBuilder &b = tile.b;
  ListBuilder lists(tile);
  OpOperand &slots = op.getSlotsMutable();
  auto step = [&](Value position, ValueRange) -> Values {
    Value rest = lists.read(slots, position);
    Value isInside = b.less(-1, rest), slot = b.index(0), stride = b.index(1);
    for (int axis = tile.plan.axes.size() - 3; axis >= 0; --axis) {
      auto [begin, size] = tile.getRange(axis, op.getCacheMutable());
      Value extent = b.max(tile.getSize(op.getCache(), axis), 1);
      Value index = b.sub(b.rem(rest, extent), begin);
      isInside =
          b.both(isInside, b.both(b.less(-1, index), b.less(index, size)));
      slot = b.add(slot, b.mul(index, stride));
      stride = b.mul(stride, size);
      rest = b.div(rest, extent);
    }
    return {b.select(isInside, slot, b.index(-1))};
  };
  cast<CompressWithCacheOp>(tile.copy).getSlotsMutable().set(
      lists.build(lists.count(slots), {}, step).front());
}

/// The diagonal crosses a tile in a square, which the copy fills. One that
/// wraps starts anew after each period, and may cross it several times.
static void position(Tile &tile, FillDiagonalV2Op op) {
  auto fillSquare = [&tile, op](Value x, Value firstRow) mutable -> Value {
    CodeBuilder &b = tile.b;
    Values begins;
    Value first = b.index(0), last = b.index(INT64_MAX);
    for (unsigned axis : llvm::seq(tile.plan.axes.size())) {
      auto [begin, size] = tile.getRange(axis, op.getXMutable());
      begins.push_back(axis == 0 ? b.sub(begin, firstRow) : begin);
      first = b.max(first, begins.back());
      last = b.min(last, b.add(begins.back(), size));
    }
    Value side = b.max(b.sub(last, first), 0), isEmpty = b.equal(side, 0);
    Box square = llvm::map_to_vector<4>(begins, [&](Value begin) {
      return toSpan(b.select(isEmpty, b.index(0), b.sub(first, begin)), side);
    });
    auto slice =
        tile.extract(x, square).getDefiningOp<tensor::ExtractSliceOp>();
    auto copy = cast<FillDiagonalV2Op>(tile.copy);
    copy.getXMutable().set(slice);
    copy.setWrap(false);
    copy.getY().setType(slice.getType());
    b.insert(copy);
    return tensor::InsertSliceOp::create(b, copy, x, slice.getMixedOffsets(),
                                         slice.getMixedSizes(),
                                         slice.getMixedStrides());
  };
  tile.insertCopy = [&tile, op, fillSquare]() mutable -> Value {
    CodeBuilder &b = tile.b;
    Value x = tile.copy->getOperand(0);
    if (!op.getWrap() || tile.plan.axes.size() > 2)
      return fillSquare(x, b.index(0));
    auto [begin, size] = tile.getRange(0, op.getXMutable());
    Value period = b.add(tile.getSize(op.getX(), 1), 1);
    Value firstRow = b.sub(begin, b.rem(begin, period));
    auto step = [&](Value row, ValueRange state) {
      return Values{fillSquare(state[0], row)};
    };
    return b.loop(firstRow, b.add(begin, size), x, step, period).front();
  };
}

void nsa::positionTile(Tile &tile) {
  llvm::TypeSwitch<Operation *>(tile.plan.op)
      .Case<CompressAttentionOp, SelectedAttentionOp, WindowAttentionOp>(
          [&](auto op) { positionAttention(tile, op); })
      .Case<CompressOp, CompressWithCacheOp, FeedsRepeatOp, FillDiagonalV2Op>(
          [&](auto op) { position(tile, op); })
      .DefaultUnreachable("a positional axis needs a case here");
}
