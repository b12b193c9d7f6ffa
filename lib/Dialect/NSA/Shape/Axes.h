//===- Axes.h - How the axes of an op's tensors relate ----------*- C++ -*-===//
//
// An op's axes are the dimensions of its first result. Each lists the
// dimensions of other tensors that run along it, so that a part of the axis
// takes a part of those. Tiling and sharding both follow from this statement.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SHAPE_AXES_H
#define LIB_DIALECT_NSA_SHAPE_AXES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace mlir::nsa {

/// An operand or a result of an op.
struct OpTensor {
  OpTensor(OpOperand &operand)
      : value(operand.get()), number(operand.getOperandNumber()),
        isResult(false) {}
  OpTensor(Value result)
      : value(result), number(cast<OpResult>(result).getResultNumber() +
                              result.getDefiningOp()->getNumOperands()),
        isResult(true) {}

  RankedTensorType getType() const {
    return cast<RankedTensorType>(value.getType());
  }

  Value value;
  /// Its place among the op's operands, followed by the op's results.
  unsigned number;
  bool isResult;
};

/// A dimension of a tensor that runs along an axis.
struct AxisDim {
  enum Relation : uint8_t {
    /// It has an entry for each entry of the axis.
    Same,
    /// The same, unless its size turns out to be 1 at run time.
    MayBroadcast,
    /// It has an entry for each group, as key heads have for query heads.
    Groups,
  };

  int64_t getSize() const { return tensor.getType().getDimSize(dim); }

  OpTensor tensor;
  unsigned dim;
  Relation relation;
};

struct Axis {
  enum Kind : uint8_t {
    /// On any part of the axis, the same op gives that part of the results.
    Independent,
    /// The op must also be told where the part lies. A tile knows that, and a
    /// shard does not.
    Positional,
    /// No part can be computed by itself.
    Indivisible,
  };

  Axis &is(Kind newKind, StringRef newName, StringRef newReason = {});
  /// A negative `dim` counts from the end.
  Axis &along(OpTensor tensor, int dim,
              AxisDim::Relation relation = AxisDim::Same);
  /// Says that the results with no entry for each entry of the axis are sums
  /// over it. Otherwise a result that lacks the axis does not depend on it.
  Axis &sums(StringRef newReason);

  /// The dimension of tensor `number` that runs along the axis, or null.
  const AxisDim *find(unsigned number) const;
  /// The static size of the axis or the number of its groups, from any tensor
  /// that shows it.
  std::optional<int64_t> getSize(AxisDim::Relation relation) const;

  Kind kind = Indivisible;
  StringRef name = "elements";
  /// What stands against cutting the axis, or one of its groups.
  StringRef reason = "the op does not say how its axes relate";
  bool isSummed = false;
  /// The first is that of the first result.
  SmallVector<AxisDim, 4> dims;
};

using Axes = SmallVector<Axis, 4>;

/// The axes of an nsa operator, or nothing if one of its tensors is unranked.
std::optional<Axes> getAxes(Operation *op);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_AXES_H
