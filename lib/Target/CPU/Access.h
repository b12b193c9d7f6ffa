//===- Access.h - A scalar load or store ------------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_ACCESS_H
#define LIB_TARGET_CPU_ACCESS_H

#include "Support/Elements.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nsa {

inline constexpr int64_t kCacheLineBytes = 64;

/// A view of a `memref.load` or a `memref.store`.
class Access {
public:
  static std::optional<Access> of(Operation *op) {
    if (!isa<memref::LoadOp, memref::StoreOp>(op))
      return std::nullopt;
    return Access(op);
  }

  Operation *getOp() const { return op; }
  bool isStore() const { return isa<memref::StoreOp>(op); }
  /// The position of the buffer among the operands. The indices follow it.
  unsigned getBufferPosition() const { return isStore() ? 1 : 0; }
  Value getBuffer() const { return op->getOperand(getBufferPosition()); }
  MemRefType getType() const { return cast<MemRefType>(getBuffer().getType()); }
  int64_t getElementBytes() const {
    return nsa::getElementBytes(getType().getElementType());
  }
  OperandRange getIndices() const {
    return op->getOperands().drop_front(getBufferPosition() + 1);
  }

private:
  explicit Access(Operation *op) : op(op) {}

  Operation *op;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ACCESS_H
