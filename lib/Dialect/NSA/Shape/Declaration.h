//===- Declaration.h - Named sizes, as a shape rule -------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_DECLARATION_H
#define LIB_DIALECT_NSA_SHAPE_DECLARATION_H

#include "Dialect/NSA/Shape/Formula.h"
#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nsa {

/// What `nsa.sizes` and `nsa.assume` say about a function's arguments, or an
/// `nsa.expect_sizes` about its operands.
class SizeDeclaration {
public:
  /// Both report text that does not parse, and names that nothing binds.
  static FailureOr<SizeDeclaration> read(FunctionOpInterface function);
  static FailureOr<SizeDeclaration> read(ExpectSizesOp op);

  /// The sizes of one operand.
  struct Entry {
    unsigned operand;
    bool isIndex;
    /// What messages call the operand.
    std::string label;
    Location loc;
    SmallVector<Formula> sizes = {};
  };
  struct Place {
    unsigned entry, dim;
  };

  ArrayRef<Entry> getEntries() const { return entries; }
  /// Where each name first stands alone.
  const llvm::MapVector<StringRef, Place> &getNames() const { return names; }

  /// The shape rule. Its operands are the arguments or the op's operands.
  /// Gives the shape of each entry, sharpened by its formulas.
  SmallVector<Shape> apply(ShapeEvaluator &evaluator) const;
  /// Reports at `loc` if operands of `types` cannot fit.
  LogicalResult verify(TypeRange types, Location loc) const;

private:
  LogicalResult parse(ArrayRef<Attribute> sizes, Attribute assume,
                      Location loc);
  LogicalResult verifyNames(const Formula &formula, Location loc) const;

  SmallVector<Entry, 2> entries;
  SmallVector<Comparison, 1> assumptions;
  llvm::MapVector<StringRef, Place> names;
};

/// A declaration that bufferization has left on buffers no longer counts.
bool declaresSizes(FunctionOpInterface function);
/// Visits each function under `root` that has a body and declares sizes.
void forEachDeclaring(Operation *root,
                      function_ref<void(FunctionOpInterface)> visit);
/// Inserts on entry the op that checks what `function` declares.
ExpectSizesOp expectDeclaredSizes(FunctionOpInterface function);
void eraseDeclaredSizes(FunctionOpInterface function);

/// \name External functions, whose calls check in their place
/// @{
/// Visits each call under `root` of an external function that declares sizes.
void forEachExternalCall(
    Operation *root,
    function_ref<void(CallOpInterface, FunctionOpInterface)> visit);
/// Inserts before `call` the op that checks what `callee` declares.
void expectCalleeSizes(CallOpInterface call, FunctionOpInterface callee);
void moveExternalDeclarationsToCalls(Operation *root);
/// @}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_DECLARATION_H
