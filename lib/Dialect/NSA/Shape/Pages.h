//===- Pages.h - Rows that lie on the pages of a pool -----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_PAGES_H
#define LIB_DIALECT_NSA_SHAPE_PAGES_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa {

/// The operand 'pages', [sequences, columns]. Row r of sequence b is
/// `pool[pages[b, r / pageSize], r % pageSize]`.
class PageTable {
public:
  /// `pool` is the shape of the pool, which starts with its pages and their
  /// size.
  PageTable(ShapeEvaluator &evaluator, const RuleOperand &table,
            const Size &sequences, ArrayRef<Size> pool);

  /// Requires that the table has room for `rows` rows of a sequence, and that
  /// those from `firstNeeded` on lie in the pool.
  void requireRows(const Size &sequence, const Size &rows,
                   const Size &firstNeeded);

private:
  ShapeEvaluator &evaluator;
  RuleOperand table;
  Size columns, poolPages, pageSize;
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_PAGES_H
