//===- KernelBuilder.h - What kernels on tensors are made of ----*- C++ -*-===//

#ifndef LIB_TARGET_CPU_KERNELS_KERNELBUILDER_H
#define LIB_TARGET_CPU_KERNELS_KERNELBUILDER_H

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Vectors/VectorTarget.h"

namespace mlir::nsa {

/// Adds what would be out of place in an op's definition: tables, threads and
/// the ops of the CPU's own dialect.
class KernelBuilder : public TensorBuilder {
public:
  KernelBuilder(Operation *op, const VectorTarget &target)
      : TensorBuilder(op), target(target) {}

  const VectorTarget target;

  /// Merges `count` dimensions of `tensor` into one, from `first` on.
  Value mergeDims(Value tensor, unsigned first, unsigned count);
  /// Undoes `mergeDims`, which was given `first` and a tensor of `shape`.
  Value splitDim(Value tensor, unsigned first, ArrayRef<Size> shape);
  /// `tensor` with zeros in the rows from `begin` to `end`.
  Value zeroRows(Value tensor, const Size &begin, const Size &end);

  Size extractSize(Value table, const Size &position);
  Value insertSize(const Size &size, Value table, const Size &position);

  /// `element`, or else 0.
  Value mask(Value element, Condition isKept);
  /// Rounds an f32 or f64 result to `type`. A subnormal one may become 0.
  Value roundResult(Value value, Type type);

  /// Slices of the shared outputs, and what replaces each.
  struct Updates {
    Values slices, values;
  };
  /// An `scf.forall` of `count` iterations over the shared `outputs`.
  ValueRange createForall(const Size &count, ValueRange outputs,
                          function_ref<Updates(Size, ValueRange)> body);
  /// Passes `state` through `body` for as long as `goesOn` holds.
  Values loopWhile(ValueRange state, function_ref<Value(ValueRange)> goesOn,
                   function_ref<Values(ValueRange)> body);
  /// An input that only gives a loop its length. A known one makes it faster.
  Indexed createRange(int loop, const Size &length);
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_KERNELS_KERNELBUILDER_H
