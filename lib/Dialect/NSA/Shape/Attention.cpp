//===- Attention.cpp - Shapes of attention and its gradients --------------===//

#include "Dialect/NSA/Shape/Attention.h"

#include "Dialect/NSA/Shape/Pages.h"

using namespace mlir;
using namespace mlir::nsa;

Size KeyPattern::countRows(ShapeEvaluator &evaluator,
                           const Size &length) const {
  if (kind != Compressed)
    return length;
  return Windowing{blockSize, stride, seqLenType, Layout::TND}.countWindows(
      evaluator, length);
}

std::pair<Size, Size> KeyPattern::getVisibleRows(ShapeEvaluator &evaluator,
                                                 const Size &position) const {
  Size end = countRows(evaluator, evaluator.add(position, 1));
  if (kind != Window)
    return {0, end};
  return {evaluator.max(evaluator.sub(end, window), 0), end};
}

namespace {
/// The requirements that all six ops share.
class AttentionRule {
public:
  template <typename PropertiesT>
  AttentionRule(ShapeEvaluator &evaluator, const PropertiesT &properties,
                bool isGradient)
      : evaluator(evaluator), keys(readKeyPattern(evaluator, properties)) {
    evaluator.setOperandSegments(properties.operandSegmentSizes);
    evaluator.require(!properties.scale ||
                          properties.scale.getValue().isFinite(),
                      "expected 'scale' to be finite");
    readOperands(isGradient);
    relateShapes();
    if (isGradient)
      relateGradient();
    Size realQueries = lens ? scanSequences() : relateOneSequence();
    if (pages)
      requirePages();
    if (blocks)
      requireBlocks(realQueries);
  }

  /// Adds `out` and `lse`.
  void addOutputs();
  void addGradients();
  void addBlocks(int64_t count);

private:
  void readOperands(bool isGradient);
  void relateShapes();
  void relateGradient();
  Size relateOneSequence();
  Size scanSequences();
  void requirePages();
  void requireBlocks(const Size &realQueries);

  /// Requires that dimension `dim` of `operand` is `size`, and sharpens that.
  void match(const RuleOperand &operand, ArrayRef<Size> shape, unsigned dim,
             Size &size, StringRef reason) {
    size = evaluator.expectSize(operand, shape, dim, size, reason);
  }

  ShapeEvaluator &evaluator;
  KeyPattern keys;
  RuleOperand dy, q, k, v, out, lse;
  std::optional<RuleOperand> blocks, lens, queries, pages;
  /// T, H, N, D and Dv.
  Size tokens, heads, keyHeads, headSize, valueSize;
  /// The rows of `k` and `v`, or their pages and the size of those.
  Shape keyRows;
  Shape blocksShape;
};
} // namespace

void AttentionRule::readOperands(bool isGradient) {
  unsigned next = 0;
  if (isGradient)
    dy = evaluator.getOperand(next++, "dy");
  q = evaluator.getOperand(next++, "q");
  k = evaluator.getOperand(next++, "k");
  v = evaluator.getOperand(next++, "v");
  if (isGradient) {
    out = evaluator.getOperand(next++, "out");
    lse = evaluator.getOperand(next++, "lse");
  }
  if (keys.kind == KeyPattern::Selected)
    blocks = evaluator.getOperand(next++, "blocks");
  lens = evaluator.getOptionalOperand(next++, "lens");
  queries = evaluator.getOptionalOperand(next++, "queries");
  if (!isGradient)
    pages = evaluator.getOptionalOperand(next++, "pages");
  evaluator.require(lens || !queries,
                    "expected 'lens' with 'queries', but found none");
  evaluator.require(queries || !pages,
                    "expected 'queries' with 'pages', but found none");
}

void AttentionRule::relateShapes() {
  evaluator.expectSameElementType(k, q);
  evaluator.expectSameElementType(v, q);
  unsigned headDim = pages ? 2 : 1;
  Shape qShape = evaluator.getShape(q, 3);
  Shape kShape = evaluator.getShape(k, headDim + 2);
  Shape vShape = evaluator.getShape(v, headDim + 2);
  tokens = qShape[0], heads = qShape[1], headSize = qShape[2];
  keyHeads = kShape[headDim], valueSize = vShape.back();
  keyRows.assign(kShape.begin(), kShape.begin() + headDim);
  match(k, kShape, headDim + 1, headSize, "the head size of 'q'");
  for (auto [dim, size] : llvm::enumerate(keyRows))
    match(v, vShape, dim, size, "as in 'k'");
  match(v, vShape, headDim, keyHeads, "the heads of 'k'");
  if (keys.kind != KeyPattern::Compressed && !queries) {
    keyRows[0] =
        evaluator.expectSize(k, keyRows, 0, tokens, "the tokens of 'q'");
    tokens = keyRows[0];
  }
  if (blocks) {
    blocksShape = evaluator.getShape(*blocks, 3);
    match(*blocks, blocksShape, 0, tokens, "the tokens of 'q'");
    match(*blocks, blocksShape, 1, keyHeads, "the heads of 'k'");
  }
  Size group = evaluator.div(heads, evaluator.max(keyHeads, 1));
  evaluator.require(
      evaluator.equal(evaluator.mul(group, keyHeads), heads),
      "expected the heads of 'q' to be a multiple of the {} heads "
      "of 'k', but found {}",
      {keyHeads, heads});
}

void AttentionRule::relateGradient() {
  for (const RuleOperand &operand : {dy, out}) {
    evaluator.expectSameElementType(operand, q);
    Shape shape = evaluator.getShape(operand, 3);
    match(operand, shape, 0, tokens, "the tokens of 'q'");
    match(operand, shape, 1, heads, "the heads of 'q'");
    match(operand, shape, 2, valueSize, "the head size of 'v'");
  }
  Shape shape = evaluator.getShape(lse, 2);
  match(lse, shape, 0, tokens, "the tokens of 'q'");
  match(lse, shape, 1, heads, "the heads of 'q'");
}

Size AttentionRule::relateOneSequence() {
  if (keys.kind == KeyPattern::Compressed)
    keyRows[0] =
        evaluator.expectSize(k, keyRows, 0, keys.countRows(evaluator, tokens),
                             "the number of windows");
  else
    keyRows[0] = tokens;
  return tokens;
}

/// Gives the rows of `q` that are no padding.
Size AttentionRule::scanSequences() {
  SmallVector<RuleOperand, 2> lists = {*lens};
  Size count = evaluator.getShape(*lens, 1).front();
  if (queries) {
    lists.push_back(*queries);
    match(*queries, evaluator.getShape(*queries, 1), 0, count,
          "the entries of 'lens'");
  }
  auto addSequence = [&](Size position, Shape state) -> Shape {
    auto findEnd = [&](const RuleOperand &list, const Size &begin) {
      return expectSequenceEnd(evaluator, keys.seqLenType, list, position,
                               begin, evaluator.getEntry(list, position));
    };
    Size tokenEnd = findEnd(*lens, state[0]), queryEnd = tokenEnd;
    Size length = evaluator.sub(tokenEnd, state[0]);
    if (queries) {
      queryEnd = findEnd(*queries, state[1]);
      Size asked = evaluator.sub(queryEnd, state[1]);
      evaluator.require(evaluator.atMost(asked, length),
                        "expected 'queries' to give sequence {} at most its {} "
                        "tokens, but found {}",
                        {position, length, asked});
    }
    return {tokenEnd, queryEnd,
            evaluator.add(state[2], keys.countRows(evaluator, length))};
  };
  Shape totals = evaluator.loop(count, lists, {0, 0, 0}, addSequence);

  auto requireRoom = [&](const RuleOperand &list, const Size &total,
                         const RuleOperand &operand, const Size &rows) {
    evaluator.require(evaluator.atMost(total, rows),
                      "expected the sequences of '" + list.name +
                          "' to hold at most the {} tokens of '" +
                          operand.name + "', but found a total of {}",
                      {rows, total});
  };
  requireRoom(lists.back(), totals[1], q, tokens);
  if (keys.kind == KeyPattern::Compressed && !pages)
    keyRows[0] =
        evaluator.expectSize(k, keyRows, 0, totals[2], "the number of windows");
  else if (queries && !pages)
    requireRoom(*lens, totals[0], k, keyRows[0]);
  return totals[1];
}

void AttentionRule::requirePages() {
  if (!lens)
    return;
  Size count = evaluator.getShape(*lens, 1).front();
  PageTable table(evaluator, *pages, count, keyRows);
  evaluator.loop(count, {*lens, *pages}, {0}, [&](Size sequence, Shape begin) {
    Size length = getSequenceLength(evaluator, keys.seqLenType, begin[0],
                                    evaluator.getEntry(*lens, sequence));
    table.requireRows(sequence, keys.countRows(evaluator, length), 0);
    return Shape{evaluator.add(begin[0], length)};
  });
}

void AttentionRule::requireBlocks(const Size &realQueries) {
  Size rows = evaluator.select(evaluator.isEmpty(blocksShape), 0, realQueries);
  evaluator.forEach(rows, *blocks, [&](Size token) {
    evaluator.forEach(keyHeads, *blocks, [&](Size head) {
      evaluator.forEach(blocksShape[2], *blocks, [&](Size place) {
        Size block = evaluator.getEntry(*blocks, {token, head, place});
        evaluator.require(evaluator.atMost(-1, block),
                          "expected entry [{}, {}, {}] of 'blocks' to be at "
                          "least -1, but found {}",
                          {token, head, place, block});
      });
    });
  });
}

void AttentionRule::addOutputs() {
  evaluator.addResult(q.elementType, Shape{tokens, heads, valueSize});
  evaluator.addResult(q.type ? Float32Type::get(q.type.getContext()) : Type(),
                      Shape{tokens, heads});
}

void AttentionRule::addBlocks(int64_t count) {
  evaluator.addResult(q.type ? IntegerType::get(q.type.getContext(), 32)
                             : Type(),
                      Shape{tokens, keyHeads, count});
}

void AttentionRule::addGradients() {
  evaluator.addResultLike(q, Shape{tokens, heads, headSize});
  evaluator.addResultLike(k, Shape{keyRows[0], keyHeads, headSize});
  evaluator.addResultLike(v, Shape{keyRows[0], keyHeads, valueSize});
}

void CompressAttentionOp::applyShapeRule(ShapeEvaluator &evaluator,
                                         const Properties &properties) {
  evaluator.getAttribute(properties.select_size, "select_size", 1);
  int64_t count =
      evaluator.getAttribute(properties.select_count, "select_count", 0);
  auto read = [&](IntegerAttr attr, StringRef name, int64_t otherwise) {
    return attr ? evaluator.getAttribute(attr, name, 0) : otherwise;
  };
  int64_t first = read(properties.keep_first, "keep_first", 1);
  int64_t last = read(properties.keep_last, "keep_last", 2);
  evaluator.require(first <= count - last,
                    "expected 'keep_first' and 'keep_last' together to be at "
                    "most {} (select_count), but found {} and {}",
                    {count, first, last});
  AttentionRule rule(evaluator, properties, /*isGradient=*/false);
  rule.addOutputs();
  rule.addBlocks(count);
}

void SelectedAttentionOp::applyShapeRule(ShapeEvaluator &evaluator,
                                         const Properties &properties) {
  AttentionRule(evaluator, properties, /*isGradient=*/false).addOutputs();
}

void WindowAttentionOp::applyShapeRule(ShapeEvaluator &evaluator,
                                       const Properties &properties) {
  AttentionRule(evaluator, properties, /*isGradient=*/false).addOutputs();
}

void CompressAttentionGradOp::applyShapeRule(ShapeEvaluator &evaluator,
                                             const Properties &properties) {
  AttentionRule(evaluator, properties, /*isGradient=*/true).addGradients();
}

void SelectedAttentionGradOp::applyShapeRule(ShapeEvaluator &evaluator,
                                             const Properties &properties) {
  AttentionRule(evaluator, properties, /*isGradient=*/true).addGradients();
}

void WindowAttentionGradOp::applyShapeRule(ShapeEvaluator &evaluator,
                                           const Properties &properties) {
  AttentionRule(evaluator, properties, /*isGradient=*/true).addGradients();
}
