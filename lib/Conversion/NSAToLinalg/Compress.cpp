//===- Compress.cpp - The definition of compress and its gradient ---------===//
//
//   y[r, n, d]               = sum over k of x[r * stride + k, n, d] * w[k, n]
//   dx[r * stride + k, n, d] += dy[r, n, d] * w[k, n]
//   dw[k, n]                 += dy[r, n, d] * x[r * stride + k, n, d]
//
// for each sequence, whose windows r and tokens count from its own start.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Shape/Compress.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// The loops of the sums. `Batch` exists only in layout BSND.
enum Loop : uint8_t { Window, Head, Channel, Offset, Batch };

/// One sequence's part of the tokens, and of the rows that its windows give.
struct Sequence {
  Size firstToken, tokens, firstWindow, windows;
};

class Sequences {
public:
  template <typename OpT>
  Sequences(OpT op, TensorBuilder &b, IRShapeEvaluator &sizes)
      : b(b), sizes(sizes), windowing(Windowing::of(op)),
        tokenDim(windowing.layout == Layout::BSND ? 1 : 0),
        shape(sizes.getOperandShape(op.getXMutable())),
        lens(op.getLens() ? &op.getLensMutable()[0] : nullptr) {}

  using Step = function_ref<Values(const Sequence &, ValueRange state)>;
  /// Passes `state` through `step` for each sequence that has terms.
  Values forEach(ValueRange state, Step step);

  /// The sequence's slices of [T, N, D] and of [R, N, D], as the sums read
  /// them.
  Indexed getTokens(Value tensor, const Sequence &sequence);
  Indexed getWindows(Value tensor, const Sequence &sequence);

  TensorBuilder &b;
  IRShapeEvaluator &sizes;
  const Windowing windowing;
  const unsigned tokenDim;

private:
  Value slice(Value tensor, const Size &first, const Size &count) {
    return lens ? b.extractRows(tensor, first, count) : tensor;
  }

  Shape shape;
  OpOperand *lens;
};
} // namespace

Values Sequences::forEach(ValueRange state, Step step) {
  auto stepUnlessEmpty = [&](const Sequence &sequence, ValueRange state) {
    Shape terms = shape;
    terms[tokenDim] = sequence.windows;
    return b.choose(
        sizes.isEmpty(terms), [&] { return Values(state); },
        [&] { return step(sequence, state); });
  };
  const Size &tokens = shape[tokenDim];
  if (!lens)
    return stepUnlessEmpty(
        {0, tokens, 0, windowing.countWindows(sizes, tokens)}, state);

  auto visit = [&](Value position, ValueRange carried) {
    Value firstToken = carried[0], firstWindow = carried[1];
    Size length = windowing.getLength(
        sizes, firstToken,
        sizes.readEntry(lens->getOperandNumber(), Size(position)));
    Size windows = windowing.countWindows(sizes, length);
    Values next = {b.add(firstToken, length), b.add(firstWindow, windows)};
    next.append(stepUnlessEmpty({firstToken, length, firstWindow, windows},
                                carried.drop_front(2)));
    return next;
  };
  Values carried(2, b.index(0));
  llvm::append_range(carried, state);
  carried = b.loop(0, sizes.getOperandShape(*lens).front(), carried, visit);
  return llvm::to_vector(llvm::drop_begin(carried, 2));
}

Indexed Sequences::getWindows(Value tensor, const Sequence &sequence) {
  return {slice(tensor, sequence.firstWindow, sequence.windows),
          ArrayRef<int>{Batch, Window, Head, Channel}.take_back(shape.size())};
}

Indexed Sequences::getTokens(Value tensor, const Sequence &sequence) {
  Indexed tokens =
      getWindows(tensor, {{}, {}, sequence.firstToken, sequence.tokens});
  AffineExpr &token = tokens.indices[tokenDim];
  token = token * windowing.stride + b.getAffineDimExpr(Offset);
  return tokens;
}

/// A tensor of `shape`, to which `addTerms` has added for each sequence.
static Value
sumOverSequences(Sequences &sequences, ArrayRef<Size> shape, Type type,
                 function_ref<Value(const Sequence &, Value sums)> addTerms) {
  TensorBuilder &b = sequences.b;
  Values sums = sequences.forEach(
      b.createZeros(shape, b.getF64Type()),
      [&](const Sequence &sequence, ValueRange state) -> Values {
        return {addTerms(sequence, state.front())};
      });
  return b.convertFloats(sums.front(), type);
}

Values CompressOp::lowerToLinalg(TensorBuilder &b, IRShapeEvaluator &sizes) {
  Sequences sequences(*this, b, sizes);
  auto addWindows = [&](const Sequence &sequence, Value y) {
    Indexed x = sequences.getTokens(getX(), sequence);
    Indexed rows = sequences.getWindows(y, sequence);
    Value sums = b.addProducts(x, {getW(), {Offset, Head}}, rows);
    return getLens() ? b.putBack(sums, rows.tensor) : sums;
  };
  return {sumOverSequences(sequences, sizes.getResultShape(),
                           getElementTypeOrSelf(getX()), addWindows)};
}

Values CompressGradOp::lowerToLinalg(TensorBuilder &b,
                                     IRShapeEvaluator &sizes) {
  Sequences sequences(*this, b, sizes);
  unsigned dim = sequences.tokenDim;
  // Windows overlap, so they add to dx one after another.
  auto addToTokens = [&](const Sequence &sequence, Value dx) {
    auto addWindow = [&](Value window, ValueRange sums) -> Values {
      Value start = b.add(sequence.firstToken, b.mul(window, getStride()));
      Indexed tokens(b.extractRows(sums[0], start, getBlockSize(), dim));
      Indexed dy(
          b.extractRow(getDy(), b.add(sequence.firstWindow, window), dim), {});
      dy.indices = tokens.indices;
      dy.indices.erase(dy.indices.begin() + dim);
      Indexed w(getW(), {int(dim), int(dim + 1)});
      return {b.putBack(b.addProducts(dy, w, tokens), tokens.tensor)};
    };
    return b.loop(0, sequence.windows, dx, addWindow).front();
  };
  auto addToWeights = [&](const Sequence &sequence, Value dw) {
    Indexed x = sequences.getTokens(getX(), sequence);
    return b.addProducts(x, sequences.getWindows(getDy(), sequence),
                         {dw, {Offset, Head}});
  };
  Type type = getElementTypeOrSelf(getX());
  Value dx =
      sumOverSequences(sequences, sizes.getResultShape(0), type, addToTokens);
  return {dx, sumOverSequences(sequences, sizes.getResultShape(1), type,
                               addToWeights)};
}
