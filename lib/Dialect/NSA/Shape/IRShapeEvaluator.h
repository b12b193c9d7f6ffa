//===- IRShapeEvaluator.h - Shape rules as run-time code --------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_IRSHAPEEVALUATOR_H
#define LIB_DIALECT_NSA_SHAPE_IRSHAPEEVALUATOR_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"

namespace mlir::nsa {

/// Runs a shape rule by emitting arith and scf ops for all that is not known at
/// compile time, and an `nsa.check` for each requirement not known to hold.
///
/// A requirement known to fail becomes a check too, as its op may never run.
/// `getFault()` then tells the caller that the sizes mean nothing.
///
/// It takes the op's `nsa.proven`, `nsa.equal_sizes` and `nsa.with_rows` on
/// trust.
class IRShapeEvaluator : public ShapeEvaluator {
public:
  /// Emits at the insertion point of `b`.
  IRShapeEvaluator(CodeBuilder &b, Operation *op, bool emitsChecks);

  /// The shape of a ranked operand.
  Shape getOperandShape(OpOperand &operand);
  /// The shape of a result, after `run`. With a fault, it has 0 for each size
  /// that is not declared, and only keeps the IR well typed.
  Shape getResultShape(unsigned index = 0) const;

  /// A back end that keeps tensors elsewhere overrides this and `readSize`.
  Size readEntry(unsigned operand, ArrayRef<Size> position) override;

protected:
  Size readRank(unsigned operand) override;
  Size readSize(unsigned operand, int64_t dim) override;
  Size readIndex(unsigned operand) override;
  Size emit(Arithmetic kind, const Size &lhs, const Size &rhs) override;
  Condition emit(Comparison kind, const Size &lhs, const Size &rhs) override;
  Condition emit(Logic kind, Condition lhs, Condition rhs) override;
  Size emitSelect(Condition condition, const Size &ifTrue,
                  const Size &ifFalse) override;
  Shape emitLoop(const Size &count, ArrayRef<Size> state,
                 LoopStep step) override;
  SizeMap emitFirstPositions(const Size &count, const SizeMap &getKey) override;
  void emitCheck(Condition condition, const Twine &message,
                 ArrayRef<Size> sizes) override;

  CodeBuilder &b;
  Operation *op;

private:
  bool isProvenEarlier(const Twine &message) const;

  bool emitsChecks;
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_IRSHAPEEVALUATOR_H
