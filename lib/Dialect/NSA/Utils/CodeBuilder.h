//===- CodeBuilder.h - Index arithmetic, branches and loops -----*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_UTILS_CODEBUILDER_H
#define LIB_DIALECT_NSA_UTILS_CODEBUILDER_H

#include "Dialect/NSA/Shape/Size.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::nsa {

using Values = SmallVector<Value>;

/// What every lowering and back end builds scalar code with. It folds at once,
/// so that one piece of code serves static and dynamic shapes.
class CodeBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit CodeBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// \name Values of type `index` and `i1`
  /// @{
  Value index(int64_t value);
  Value index(OpFoldResult value);
  Value index(const Size &size);
  Value truth(Condition condition);
  /// An attribute if the size is known.
  OpFoldResult mixed(const Size &size);
  /// @}

  /// \name Signed index arithmetic, which wraps
  /// @{
  Value add(const Size &a, const Size &b) { return fold<arith::AddIOp>(a, b); }
  Value sub(const Size &a, const Size &b) { return fold<arith::SubIOp>(a, b); }
  Value mul(const Size &a, const Size &b) { return fold<arith::MulIOp>(a, b); }
  Value min(const Size &a, const Size &b) { return fold<arith::MinSIOp>(a, b); }
  Value max(const Size &a, const Size &b) { return fold<arith::MaxSIOp>(a, b); }
  Value product(ValueRange factors);
  /// @}

  /// \name Division of what is not negative
  /// @{
  Value div(const Size &a, const Size &b) { return fold<arith::DivUIOp>(a, b); }
  Value rem(const Size &a, const Size &b) { return fold<arith::RemUIOp>(a, b); }
  Value ceilDiv(const Size &a, const Size &b) {
    return div(add(a, sub(b, 1)), b);
  }
  Value roundDown(const Size &a, int64_t step) { return sub(a, rem(a, step)); }
  Value roundUp(const Size &a, int64_t step) {
    return mul(ceilDiv(a, step), step);
  }
  /// @}

  /// \name Conditions
  /// @{
  Value equal(const Size &a, const Size &b);
  Value less(const Size &a, const Size &b);
  Value both(Value a, Value b) { return createOrFold<arith::AndIOp>(a, b); }
  Value either(Value a, Value b) { return createOrFold<arith::OrIOp>(a, b); }
  Value select(Value condition, Value a, Value b) {
    return createOrFold<arith::SelectOp>(condition, a, b);
  }
  /// @}

  /// \name Branches
  /// Each is an `scf.if`, or only the branch that is known to run.
  /// @{
  using Body = function_ref<void()>;
  void branch(Condition condition, Body ifTrue, Body ifFalse = nullptr);
  void unless(Condition condition, Body body);
  using Branch = function_ref<Values()>;
  Values choose(Condition condition, Branch ifTrue, Branch ifFalse);
  /// @}

  /// \name Loops from `begin` up to `end`
  /// @{
  using LoopBody = function_ref<Values(Value index, ValueRange state)>;
  /// Passes `state` through `body`.
  Values loop(const Size &begin, const Size &end, ValueRange state,
              LoopBody body, const Size &step = 1);
  void repeat(const Size &begin, const Size &end,
              function_ref<void(Value index)> body, const Size &step = 1);
  /// @}

private:
  template <typename OpT>
  Value fold(const Size &a, const Size &b) {
    Value lhs = index(a);
    return createOrFold<OpT>(lhs, index(b));
  }
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_UTILS_CODEBUILDER_H
