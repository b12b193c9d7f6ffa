//===- IRShapeEvaluator.h - Shape rules as run-time code --------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_IRSHAPEEVALUATOR_H
#define LIB_DIALECT_NSA_SHAPE_IRSHAPEEVALUATOR_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "mlir/IR/Builders.h"

namespace mlir::nsa {

/// Runs a shape rule by emitting arith and scf ops for all that is not known at
/// compile time, and an `nsa.check` for each requirement not known to hold.
///
/// A requirement known to fail becomes a check too, as its op may never run.
/// `getFault()` then tells the caller that the sizes mean nothing.
class IRShapeEvaluator : public ShapeEvaluator {
public:
  /// Emits at the insertion point of `builder`.
  IRShapeEvaluator(OpBuilder &builder, Operation *op, bool emitsChecks)
      : ShapeEvaluator(op), builder(builder), op(op), emitsChecks(emitsChecks) {
  }

  /// The shape of a result, after `run`. With a fault, it has 0 for each size
  /// that is not declared, and only keeps the IR well typed.
  Shape getResultShape(unsigned index = 0) const;

  /// The size as a value of type `index`.
  Value materialize(const Size &size);
  Value materialize(Condition condition);
  OpFoldResult getFoldResult(const Size &size);

  /// Reads an entry of a rank-1 integer operand, as an `index`. A back end that
  /// keeps tensors elsewhere overrides this and `readSize`.
  virtual Size readEntry(unsigned operand, Value position);

protected:
  Size readSize(unsigned operand, int64_t dim) override;
  Size emit(Arithmetic kind, const Size &lhs, const Size &rhs) override;
  Condition emit(Comparison kind, const Size &lhs, const Size &rhs) override;
  Condition emitEither(Condition lhs, Condition rhs) override;
  Size emitSelect(Condition condition, const Size &ifTrue,
                  const Size &ifFalse) override;
  Shape emitScan(unsigned operand, const Size &count, ArrayRef<Size> state,
                 ScanStep step) override;
  void emitCheck(Condition condition, const Twine &message,
                 ArrayRef<Size> sizes) override;

  OpBuilder &builder;
  Operation *op;

private:
  bool emitsChecks;
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_IRSHAPEEVALUATOR_H
