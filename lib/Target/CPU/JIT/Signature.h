//===- Signature.h - The function that a caller sees ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_SIGNATURE_H
#define LIB_TARGET_CPU_JIT_SIGNATURE_H

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Target/CPU/JIT/ElementType.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir::nsa {

/// What a function accepts as one argument. A scalar has rank 0.
struct Parameter {
  bool acceptsShape(ArrayRef<int64_t> actual) const;

  /// The type as the function spells it.
  std::string spelling;
  ElementType element;
  /// Nothing for an unranked tensor.
  std::optional<SmallVector<int64_t>> shape;
  /// Whether the call may overwrite it, and return its memory as a result.
  bool isDonated;
};

/// A function's types, in a form that outlives its context.
struct Signature {
  /// Fails for a type that the calling convention cannot pass.
  static llvm::Expected<Signature> get(ModuleOp module, StringRef function);

  /// The error for an argument that is `found` where it should not be.
  std::string describeMismatch(size_t position, const Twine &found) const;

  std::string name;
  SmallVector<Parameter, 0> parameters;
  SmallVector<ElementType> results;
};

/// The public functions that have a body.
SmallVector<StringRef> getPublicFunctions(ModuleOp module);

/// Makes one function the only public one, drops what it does not use, and
/// describes it. An empty `name` means `main`, or the only public function.
llvm::Expected<Signature> isolateFunction(ModuleOp module, StringRef name);

llvm::Error createMissingFunctionError(StringRef name,
                                       ArrayRef<StringRef> publicFunctions);

/// Gives the arguments of `function` these shapes.
llvm::Error specializeFunction(ModuleOp module, StringRef function,
                               ArrayRef<ValueType> arguments);

/// Calls `entry`, and turns its status into an error.
llvm::Error callEntry(NSAEntry *entry, const NSATensor *arguments,
                      NSATensor *results);

/// Describes memory in the calling convention's terms. The rank must fit.
NSATensor describeTensor(const void *data, ArrayRef<int64_t> shape);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_SIGNATURE_H
