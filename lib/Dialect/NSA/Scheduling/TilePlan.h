//===- TilePlan.h - What a tile does with each axis -------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SCHEDULING_TILEPLAN_H
#define LIB_DIALECT_NSA_SCHEDULING_TILEPLAN_H

#include "Dialect/NSA/Shape/Axes.h"
#include "mlir/IR/OpDefinition.h"

#include <string>

namespace mlir::nsa {

/// A part of one dimension. With no size, it is all of it.
struct Span {
  bool isWhole() const { return !size; }

  OpFoldResult offset, size;
};

/// A span for each dimension of a tensor, or for each axis of an op.
using Box = SmallVector<Span, 4>;

/// Whether `span` is known to be all of dimension `dim` of `tensor`.
bool coversDimension(const Span &span, Value tensor, unsigned dim);

/// Whether two spans, neither of them whole, are known to be the same.
bool areEqualSpans(const Span &lhs, const Span &rhs);

/// The most that `size` is known to be.
std::optional<int64_t> getUpperBound(OpFoldResult size);

enum class Cut : uint8_t {
  /// The tile is all of the axis.
  None,
  /// The tile starts at 0 and may well be all of the axis. So all is computed,
  /// and the results are trimmed.
  Prefix,
  /// The tile is a part of the axis, and takes no part of any groups.
  Plain,
  WholeGroups,
  WithinGroup,
  /// The tile may cross a group's edge. Where it does, its groups are computed
  /// whole, and the results are trimmed.
  AcrossGroups,
};

/// The outcome of looking at a tile, before any IR is built.
struct TilePlan {
  /// The tile `domain` of `op` is to give all results, or `onlyResult`.
  TilePlan(Operation *op, Box domain,
           std::optional<unsigned> onlyResult = std::nullopt);

  /// Whether the tiled op gives the tile and no more.
  bool isExact() const;
  /// Whether `test` holds for a result that the tile is to give.
  bool anyResult(function_ref<bool(unsigned number)> test) const;
  bool needsWholeGroups(const Axis &axis) const;

  Operation *op;
  Box domain;
  std::optional<unsigned> onlyResult;
  Axes axes;
  SmallVector<Cut, 4> cuts;
  /// Why there is no such tile, or empty.
  std::string refusal;

private:
  Cut chooseCut(unsigned position);
  Cut chooseGroupCut(unsigned position);
  Cut refuse(unsigned position, const Twine &detail);
};

/// The static size of the groups of `axis`, if it has one.
std::optional<int64_t> getGroupSize(const Axis &axis);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SCHEDULING_TILEPLAN_H
