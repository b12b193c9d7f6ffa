//===- KernelGroup.h - The ops that make up one kernel ----------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_TENSORS_KERNELGROUP_H
#define LIB_TARGET_CPU_TENSORS_KERNELGROUP_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nsa {

/// Whether `op` computes nothing on tensors: it passes them on, or reads a size
/// or one element. A function of such ops only directs its kernels.
bool onlyPassesTensors(Operation *op);

/// An op that computes on tensors, with the producers that may fuse into it and
/// those that are cheaper to repeat than to pass.
struct KernelGroup {
  explicit KernelGroup(Operation *root);

  Operation *getRoot() const { return ops.back(); }

  /// Each comes after those that it uses, in an order that follows from the
  /// group's structure alone.
  SetVector<Operation *> ops;
  /// The values that they use and do not define.
  SetVector<Value> inputs;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_TENSORS_KERNELGROUP_H
