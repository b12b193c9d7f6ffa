//===- Pages.cpp - Rows that lie on the pages of a pool -------------------===//

#include "Dialect/NSA/Shape/Pages.h"

using namespace mlir;
using namespace mlir::nsa;

PageTable::PageTable(ShapeEvaluator &evaluator, const RuleOperand &table,
                     const Size &sequences, ArrayRef<Size> pool)
    : evaluator(evaluator), table(table), poolPages(pool[0]),
      pageSize(pool[1]) {
  Shape shape = evaluator.getShape(table, 2);
  evaluator.expectSize(table, shape, 0, sequences, "the entries of 'lens'");
  columns = shape[1];
}

void PageTable::requireRows(const Size &sequence, const Size &rows,
                            const Size &firstNeeded) {
  Size divisor = evaluator.max(pageSize, 1);
  Size end = evaluator.countGroups(rows, divisor);
  Size usable = evaluator.select(evaluator.equal(pageSize, 0), 0, columns);
  evaluator.require(evaluator.atMost(end, usable),
                    "expected the {} rows of sequence {} to fit into the {} "
                    "columns of 'pages', with {} rows to a page",
                    {rows, sequence, columns, pageSize});

  Size first = evaluator.select(evaluator.atMost(rows, firstNeeded), end,
                                evaluator.div(firstNeeded, divisor));
  evaluator.forEach(evaluator.sub(end, first), table, [&](Size offset) {
    Size column = evaluator.add(first, offset);
    Size page = evaluator.getEntry(table, {sequence, column});
    Condition isNatural = evaluator.atMost(0, page);
    Condition isInPool = evaluator.atMost(page, evaluator.sub(poolPages, 1));
    evaluator.require(evaluator.both(isNatural, isInPool),
                      "expected entry [{}, {}] of 'pages' to be one of the "
                      "pool's {} pages, but found {}",
                      {sequence, column, poolPages, page});
  });
}
