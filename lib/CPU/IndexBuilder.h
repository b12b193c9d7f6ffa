//===- IndexBuilder.h - Index arithmetic that folds -------------*- C++ -*-===//

#ifndef LIB_CPU_INDEXBUILDER_H
#define LIB_CPU_INDEXBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::nsa {

/// Builds signed index arithmetic and folds it at once, so that one piece of
/// code serves static and dynamic shapes.
class IndexBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit IndexBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(*this, value);
  }
  Value index(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(*this, getLoc(), value);
  }
  Value truth(bool value) {
    return arith::ConstantOp::create(*this, getBoolAttr(value));
  }

  Value add(Value a, Value b) { return createOrFold<arith::AddIOp>(a, b); }
  Value sub(Value a, Value b) { return createOrFold<arith::SubIOp>(a, b); }
  Value mul(Value a, Value b) { return createOrFold<arith::MulIOp>(a, b); }
  Value product(ValueRange factors) {
    Value result = index(1);
    for (Value factor : factors)
      result = mul(result, factor);
    return result;
  }
  Value min(Value a, Value b) { return createOrFold<arith::MinSIOp>(a, b); }
  Value max(Value a, Value b) { return createOrFold<arith::MaxSIOp>(a, b); }

  /// \name Division of what is not negative
  /// @{
  Value div(Value a, Value b) { return createOrFold<arith::DivUIOp>(a, b); }
  Value rem(Value a, Value b) { return createOrFold<arith::RemUIOp>(a, b); }
  Value ceilDiv(Value a, Value b) { return div(add(a, sub(b, index(1))), b); }
  Value roundDown(Value a, int64_t step) { return sub(a, rem(a, index(step))); }
  /// @}

  Value equal(Value a, Value b) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
  }
  Value less(Value a, Value b) {
    return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, a, b);
  }
  Value both(Value a, Value b) { return createOrFold<arith::AndIOp>(a, b); }
  Value either(Value a, Value b) { return createOrFold<arith::OrIOp>(a, b); }
  Value select(Value condition, Value a, Value b) {
    return createOrFold<arith::SelectOp>(condition, a, b);
  }

  /// An `scf.if` without results, or only the branch that is known to run.
  void branch(Value condition, function_ref<void()> buildThen,
              function_ref<void()> buildElse) {
    if (matchPattern(condition, m_One()))
      return buildThen();
    if (matchPattern(condition, m_Zero()))
      return buildElse();
    auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
    InsertionGuard guard(*this);
    setInsertionPoint(op.thenYield());
    buildThen();
    setInsertionPoint(op.elseYield());
    buildElse();
  }

  using Branch = function_ref<SmallVector<Value>()>;
  /// The same with results.
  SmallVector<Value> choose(Value condition, Branch ifTrue, Branch ifFalse) {
    if (matchPattern(condition, m_Constant()))
      return matchPattern(condition, m_One()) ? ifTrue() : ifFalse();
    auto yield = [this](Branch build) {
      return [this, build](OpBuilder &, Location) {
        scf::YieldOp::create(*this, build());
      };
    };
    return scf::IfOp::create(*this, condition, yield(ifTrue), yield(ifFalse))
        .getResults();
  }
};

/// Whether each dimension of `loop` counts up from 0 and nothing is reduced,
/// as in the loops that linalg gives.
inline bool isPlainNest(scf::ParallelOp loop) {
  return loop.getNumResults() == 0 &&
         llvm::all_of(loop.getLowerBound(),
                      [](Value v) { return matchPattern(v, m_Zero()); }) &&
         llvm::all_of(loop.getStep(),
                      [](Value v) { return matchPattern(v, m_One()); });
}

/// An empty plain nest with the given extents.
inline scf::ParallelOp createPlainNest(IndexBuilder &b, ValueRange extents) {
  SmallVector<Value> zeros(extents.size(), b.index(0));
  SmallVector<Value> ones(extents.size(), b.index(1));
  return scf::ParallelOp::create(b, zeros, extents, ones);
}

} // namespace mlir::nsa

#endif // LIB_CPU_INDEXBUILDER_H
