//===- Tile.h - One tile of an operator -------------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SCHEDULING_TILE_H
#define LIB_DIALECT_NSA_SCHEDULING_TILE_H

#include "Dialect/NSA/Scheduling/TilePlan.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "mlir/Interfaces/TilingInterface.h"

namespace mlir::nsa {

/// Builds a copy of an op on slices of its operands.
class Tile {
public:
  /// `plan` must have no refusal.
  Tile(OpBuilder &builder, const TilePlan &plan);

  /// Builds the op, and gives the `wanted` box of each result of the plan.
  TilingResult build(ArrayRef<Box> wanted);

  /// The part of axis `position` that the copy computes.
  const Span &getSpan(unsigned position) const {
    return boxes[plan.op->getNumOperands()][position];
  }
  /// The same as values, with a whole axis spelled out. The axis must run along
  /// `operand`.
  std::pair<Value, Value> getRange(unsigned position, OpOperand &operand);
  Value getSize(Value tensor, unsigned dim);
  Value extract(Value tensor, ArrayRef<Span> box);

  CodeBuilder b;
  const TilePlan &plan;
  /// For each operand and then each result, the part that the copy has.
  SmallVector<Box> boxes;
  /// Not inserted, and on the whole operands, until `build` does that.
  Operation *copy;
  /// For an op that the copy alone cannot tile: it gets the operands' slices,
  /// inserts the copy, and gives the result.
  std::function<Value()> insertCopy;

private:
  void cutAxis(unsigned position);
  void repeatChecks();
  Value trim(Value computed, OpResult original, Box wanted);
};

/// Tells the copy where its tile lies on the op's positional axes.
void positionTile(Tile &tile);

/// The part of `result` that the tile `plan` gives. No two tiles overlap.
Box locateResult(OpBuilder &builder, const TilePlan &plan, OpResult result);

/// The sizes of a ranked result, with an attribute exactly where its type is
/// static. It is empty if they are not known.
SmallVector<OpFoldResult> getResultSizes(OpBuilder &builder, OpResult result);

/// The number of entries in each group of `axis`, and at least 1.
OpFoldResult buildGroupSize(CodeBuilder &b, const Axis &axis);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SCHEDULING_TILE_H
