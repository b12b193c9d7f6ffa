//===- Attention.cpp - The definition of attention ------------------------===//
//
// For each sequence and key head, with whole matrices in f64:
//
//   p = softmax(scale * q k^T, over the keys that a query sees)     out = p v
//   ds = p * (dy v^T - sum(dy * out))
//   dq = scale * ds k          dk = scale * ds^T q          dv = p^T dy
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToLinalg/AttentionGroup.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

using Loop = AttentionGroup::Loop;

/// The log of the sum of the exponentials, over the keys.
static Value getLogSumExp(AttentionGroup &group, Value logits) {
  TensorBuilder &b = group.b;
  Shape shape = {group.sequence.queries, group.sequences.group};
  Value lowest = b.fill(b.createEmpty(shape, b.getF64Type()),
                        group.constant(std::numeric_limits<double>::lowest()));
  Value highest = b.createGeneric(
      Indexed(logits), Indexed(lowest), [&](ValueRange pair) -> Value {
        return arith::MaximumFOp::create(b, pair[1], pair[0]);
      });
  Value sums =
      b.createGeneric(Indexed(group.getProbabilities(logits, highest)),
                      Indexed(b.createZeros(shape, b.getF64Type())),
                      [&](ValueRange pair) -> Value {
                        return arith::AddFOp::create(b, pair[1], pair[0]);
                      });
  return b.createGeneric({Indexed(highest), Indexed(sums)},
                         Indexed(b.createEmpty(shape, b.getF64Type())),
                         [&](ValueRange pair) -> Value {
                           return arith::AddFOp::create(
                               b, pair[0], math::LogOp::create(b, pair[1]));
                         });
}

/// Converts `values` into the `slice`, and gives the tensor that has it.
static Value store(TensorBuilder &b, Value values, Value slice,
                   Value factor = nullptr) {
  Value converted =
      b.createGeneric(Indexed(values), Indexed(slice), [&](ValueRange pair) {
        Value value =
            factor ? arith::MulFOp::create(b, pair[0], factor) : pair[0];
        return b.convertFloat(value, pair[1].getType());
      });
  return b.putBack(converted, slice);
}

static Values attend(TensorBuilder &b, IRShapeEvaluator &sizes,
                     const AttentionView &op,
                     std::optional<BlockChoice> choice = std::nullopt) {
  // What a row of padding keeps.
  Values results = {
      b.createZeros(sizes.getResultShape(0), getElementTypeOrSelf(op.q->get())),
      b.fill(b.createEmpty(sizes.getResultShape(1), b.getF32Type()),
             arith::ConstantOp::create(b, b.getF32FloatAttr(-INFINITY)))};
  if (choice)
    results.push_back(
        b.fill(b.createEmpty(sizes.getResultShape(2), b.getI32Type()),
               arith::ConstantIntOp::create(b, -1, 32)));

  auto attendGroup = [&](AttentionGroup &group, ValueRange old) {
    const AttentionSequence &sequence = group.sequence;
    Value logits = group.getLogits(), lse = getLogSumExp(group, logits);
    Value probabilities = group.getProbabilities(logits, lse);
    Value out = group.contract(
        Indexed(probabilities),
        {group.readKeys(*op.v), {Loop::Key, Loop::Channel}},
        {sequence.queries, group.sequences.group, group.sequences.valueSize},
        {Loop::Query, Loop::Head, Loop::Channel});
    Values next = {store(b, out, group.sliceQueries(old[0])),
                   store(b, lse, group.sliceQueries(old[1]))};
    if (choice) {
      Value slice =
          group.sliceKeyHead(old[2], sequence.firstQuery, sequence.queries);
      Value blocks = chooseBlocks(group, *choice, probabilities);
      next.push_back(b.putBack(b.castTensor(blocks, slice.getType()), slice));
    }
    return next;
  };
  return forEachGroup(b, sizes, op, results, attendGroup);
}

static Values differentiate(TensorBuilder &b, IRShapeEvaluator &sizes,
                            const AttentionView &op) {
  Values results = llvm::map_to_vector(llvm::seq(3), [&](int result) {
    return b.createZeros(sizes.getResultShape(result),
                         getElementTypeOrSelf(op.dy));
  });
  auto differentiateGroup = [&](AttentionGroup &group,
                                ValueRange old) -> Values {
    const int byQuery[] = {Loop::Query, Loop::Head, Loop::Channel};
    const int byKey[] = {Loop::Key, Loop::Channel};
    const Size &queries = group.sequence.queries, &keys = group.sequence.keys;
    const AttentionSequences &all = group.sequences;
    Indexed p(
        group.getProbabilities(group.getLogits(), group.sliceQueries(op.lse)));
    Value dy = group.sliceQueries(op.dy);
    Value dp = group.contract({dy, byQuery}, {group.readKeys(*op.v), byKey},
                              {queries, all.group, keys},
                              {Loop::Query, Loop::Head, Loop::Key});
    Value mean =
        group.contract(Indexed(dy), Indexed(group.sliceQueries(op.out)),
                       {queries, all.group}, {Loop::Query, Loop::Head});
    Indexed ds(b.createGeneric(
        {p, Indexed(dp), Indexed(mean)},
        Indexed(b.createEmpty({queries, all.group, keys}, b.getF64Type())),
        [&](ValueRange elements) -> Value {
          return arith::MulFOp::create(
              b, elements[0],
              arith::SubFOp::create(b, elements[1], elements[2]));
        }));

    Value dq = group.contract(ds, {group.readKeys(*op.k), byKey},
                              {queries, all.group, all.headSize}, byQuery);
    Value dk = group.contract(ds, {group.sliceQueries(op.q->get()), byQuery},
                              {keys, all.headSize}, byKey);
    Value dv = group.contract(p, {dy, byQuery}, {keys, all.valueSize}, byKey);
    Value scale = group.sequences.getScale();
    const Size &firstKey = group.sequence.firstKey;
    return {store(b, dq, group.sliceQueries(old[0]), scale),
            store(b, dk, group.sliceKeyHead(old[1], firstKey, keys), scale),
            store(b, dv, group.sliceKeyHead(old[2], firstKey, keys))};
  };
  return forEachGroup(b, sizes, op, results, differentiateGroup);
}

Values CompressAttentionOp::lowerToLinalg(TensorBuilder &b,
                                          IRShapeEvaluator &sizes) {
  return attend(b, sizes, {*this, sizes}, BlockChoice::of(*this));
}

Values SelectedAttentionOp::lowerToLinalg(TensorBuilder &b,
                                          IRShapeEvaluator &sizes) {
  return attend(b, sizes, {*this, sizes});
}

Values WindowAttentionOp::lowerToLinalg(TensorBuilder &b,
                                        IRShapeEvaluator &sizes) {
  return attend(b, sizes, {*this, sizes});
}

Values CompressAttentionGradOp::lowerToLinalg(TensorBuilder &b,
                                              IRShapeEvaluator &sizes) {
  return differentiate(b, sizes, {*this, sizes});
}

Values SelectedAttentionGradOp::lowerToLinalg(TensorBuilder &b,
                                              IRShapeEvaluator &sizes) {
  return differentiate(b, sizes, {*this, sizes});
}

Values WindowAttentionGradOp::lowerToLinalg(TensorBuilder &b,
                                            IRShapeEvaluator &sizes) {
  return differentiate(b, sizes, {*this, sizes});
}
