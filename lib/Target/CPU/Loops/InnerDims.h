//===- InnerDims.h - The last dimensions of a nest as one -------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LOOPS_INNERDIMS_H
#define LIB_TARGET_CPU_LOOPS_INNERDIMS_H

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Access.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nsa {

/// The last dimensions of a plain nest, and the accesses that they index.
class InnerDims {
public:
  /// Fails if one of the last `count` indices of `loop` serves anything but
  /// accesses.
  static std::optional<InnerDims> analyze(scf::ParallelOp loop, unsigned count);

  SmallVector<Access> getAccesses() const;
  ValueRange getOuterExtents() const {
    return scf::ParallelOp(loop).getUpperBound().drop_back(count);
  }
  ValueRange getExtents() const {
    return scf::ParallelOp(loop).getUpperBound().take_back(count);
  }
  /// Whether `access` has the very last index as its own last one.
  bool endsWithLastIndex(Access access) const;

  /// Whether `access` walks these dimensions through consecutive elements.
  Value buildIsContiguous(CodeBuilder &b, Access access) const;
  /// Whether `access` depends on the first of these dimensions.
  Value buildVariesByRow(CodeBuilder &b, Access access) const;

  /// The buffer of a contiguous `access`, with these dimensions as its last.
  Value buildView(CodeBuilder &b, Access access) const;
  /// Makes `copy`, a clone of `access`, use `position` in such a `view`.
  void redirect(Access access, Operation *copy, Value view,
                Value position) const;

private:
  static constexpr int kUnused = -1;

  struct Use {
    /// The dimension of the buffer that each loop indexes.
    SmallVector<int> dims;
    /// For each loop: those of the selects that turn its index into 0 where an
    /// operand is broadcast.
    SmallVector<SmallVector<Value, 1>> conditions;
  };

  InnerDims(scf::ParallelOp loop, unsigned count) : loop(loop), count(count) {}
  LogicalResult collectUses(Value index, unsigned inner, ValueRange conditions);
  const Use &getUse(Access access) const {
    return uses.find(access.getOp())->second;
  }

  scf::ParallelOp loop;
  unsigned count;
  llvm::MapVector<Operation *, Use> uses;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LOOPS_INNERDIMS_H
