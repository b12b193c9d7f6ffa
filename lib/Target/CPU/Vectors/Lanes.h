//===- Lanes.h - A loop's iterations as vector lanes ------------*- C++ -*-===//
//
// Upstream's vectoriser works on one linalg op with static or masked sizes. It
// cannot keep an inner loop's accumulators in registers across a fused body,
// and masked 16-bit accesses are scalar code before AVX-512. So we widen loops.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_VECTORS_LANES_H
#define LIB_TARGET_CPU_VECTORS_LANES_H

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Access.h"
#include "Target/CPU/Vectors/VectorTarget.h"

namespace mlir {
class AliasAnalysis;
} // namespace mlir

namespace mlir::nsa {

/// How the values in a loop's body differ between consecutive iterations.
class Lanes {
public:
  /// Fails unless every op of `ops` can run for several values of `index` at
  /// once, with contiguous accesses. `obstacle` then gets the op that cannot.
  static std::optional<Lanes> analyze(ArrayRef<Operation *> ops, Value index,
                                      const VectorTarget &target,
                                      Operation **obstacle = nullptr);

  /// The iterations in one vector. Their number is a power of two.
  struct Piece {
    Value first;
    int64_t width;
  };

  /// Builds the ops for all `pieces` side by side, and gives the first one's
  /// vectors for `wanted`, whose lanes come in one order of their own. With a
  /// `streamAlignment`, stores have that alignment and bypass the cache.
  SmallVector<Value>
  widen(CodeBuilder &b, ArrayRef<Piece> pieces, ValueRange wanted = {},
        llvm::MaybeAlign streamAlignment = std::nullopt) const;

  /// The accesses whose address differs between lanes.
  ArrayRef<Access> getAccesses() const { return accesses; }
  /// The most bits that a lane's data takes.
  unsigned getWidestBits() const { return widestBits; }
  bool hasInnerLoop() const { return hasLoop; }
  /// Whether no op may read what one stores, so that a lane may run twice.
  bool writesOnlyUnreadBuffers(AliasAnalysis &aliases) const;

private:
  friend class Widener;

  enum class Kind : uint8_t {
    /// The same in all lanes.
    Uniform,
    /// One more in each next lane.
    Consecutive,
    /// A select between those two, as for a broadcast known only at run time.
    Switched,
    Varying
  };

  Kind getKind(Value value) const { return kinds.lookup(value); }
  bool isUniform(Operation *op) const;
  /// Whether `op` is a select that zeroes all lanes or none.
  bool isMask(Operation *op) const;
  bool onlyExtendsToF32(Value value) const;
  LogicalResult visit(Operation *op);
  LogicalResult visitAccess(Access access);
  LogicalResult visitLoop(scf::ForOp loop);
  LogicalResult markVarying(ValueRange values);
  std::optional<Kind> getIndexKind(Operation *op) const;
  /// The f32 or i32 that is truncated to give the bf16 `value`, or null.
  static Value getNarrowed(Value value);
  bool canPairBFloat16() const;
  /// Whether `load` reads each element once, in step with a store, and not from
  /// the stack.
  bool readsStream(memref::LoadOp load) const;

  SmallVector<Operation *> ops;
  Operation *lastVisited = nullptr;
  Value index;
  VectorTarget target;
  DenseMap<Value, Kind> kinds;
  SmallVector<Access> accesses;
  unsigned widestBits = 8;
  bool hasLoop = false;
  bool usesLaneNumber = false;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_LANES_H
