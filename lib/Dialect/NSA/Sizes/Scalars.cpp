//===- Scalars.cpp - Formulas of a program's own arithmetic ---------------===//

#include "Dialect/NSA/Sizes/SizeAnalysis.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// Each method gives null where it has no formula.
class SizeAnalysis::ScalarTransfer {
public:
  ScalarTransfer(SizeAnalysis &analysis, Operation *op)
      : analysis(analysis), pool(analysis.pool), op(op) {}

  Term evaluateInteger();
  Term evaluateCondition();

private:
  Term operand(unsigned index) {
    return analysis.getTerm(op->getOperand(index));
  }
  bool isNatural(Term term) { return holds(pool.isNatural(term)); }
  bool holds(Term condition) { return analysis.facts.glance(condition)->is(1); }
  Term fit(Term exact);
  Term evaluateSigned();
  Term evaluateAffine(AffineExpr expr, unsigned numDims);
  Term evaluateAffineMap(AffineMap map, Atom::Kind combination);
  Term compare(StringRef predicate);
  Term readTensor();

  SizeAnalysis &analysis;
  TermPool &pool;
  Operation *op;
};

/// What the result's type holds of the mathematical result.
Term SizeAnalysis::ScalarTransfer::fit(Term exact) {
  bool isNarrow = op->getResult(0).getType().isInteger(32);
  Interval range = analysis.facts.getRange(analysis.facts.glance(exact));
  if (range.isAtLeast(isNarrow ? INT32_MIN : INT64_MIN) &&
      range.isAtMost(isNarrow ? INT32_MAX : INT64_MAX))
    return exact;
  if (isNarrow)
    return nullptr;
  auto isModest = [](const Integer &number) {
    return llvm::abs(number) <= INT32_MAX;
  };
  bool isPlausible = isModest(exact->constant) &&
                     llvm::all_of(exact->monomials, [&](const Monomial &part) {
                       return isModest(part.coefficient);
                     });
  if (analysis.overflow == Overflow::Ignored && isPlausible)
    return exact;
  // A later fact may yet bound a size. A hash would only make terms grow.
  return exact->isOfSizes ? pool.apply(Atom::Wrapped, exact) : nullptr;
}

Term SizeAnalysis::ScalarTransfer::evaluateAffine(AffineExpr expr,
                                                  unsigned numDims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return pool.get(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operand(dim.getPosition());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operand(numDims + symbol.getPosition());
  Term lhs = evaluateAffine(cast<AffineBinaryOpExpr>(expr).getLHS(), numDims);
  Term rhs = evaluateAffine(cast<AffineBinaryOpExpr>(expr).getRHS(), numDims);
  if (!lhs || !rhs || lhs->weight + rhs->weight > kMaxWeight)
    return nullptr;
  if (expr.getKind() == AffineExprKind::Add)
    return fit(pool.add(lhs, rhs));
  if (expr.getKind() == AffineExprKind::Mul)
    return fit(pool.mul(lhs, rhs));
  if (!isNatural(pool.add(rhs, -1)))
    return nullptr;
  if (expr.getKind() == AffineExprKind::Mod)
    return pool.mod(lhs, rhs);
  if (expr.getKind() == AffineExprKind::CeilDiv)
    lhs = pool.add(lhs, pool.add(rhs, -1));
  return pool.floorDiv(lhs, rhs);
}

Term SizeAnalysis::ScalarTransfer::evaluateAffineMap(AffineMap map,
                                                     Atom::Kind combination) {
  Term all = nullptr;
  for (AffineExpr expr : map.getResults()) {
    Term term = evaluateAffine(expr, map.getNumDims());
    if (!term)
      return nullptr;
    all = all ? pool.apply(combination, {all, term}) : term;
  }
  return all;
}

Term SizeAnalysis::ScalarTransfer::readTensor() {
  ValueTerms tensor = analysis.getTerms(op->getOperand(0));
  if (isa<tensor::RankOp>(op))
    return tensor.getRank();
  if (isa<tensor::DimOp>(op)) {
    std::optional<int64_t> dim = operand(1)->getValue();
    return dim >= 0 ? tensor.getSize(pool, *dim) : nullptr;
  }
  SmallVector<Term> operands = {tensor.getIdentity()};
  for (unsigned index = 1; index < op->getNumOperands(); ++index)
    operands.push_back(operand(index));
  return pool.apply(Atom::Entry, operands);
}

/// An unsigned op comes here once its operands are known not to be negative.
Term SizeAnalysis::ScalarTransfer::evaluateSigned() {
  using namespace arith;
  using namespace index;
  if (isa<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp, TruncIOp, CastSOp,
          CastUOp>(op))
    return op->getResult(0).getType().isInteger(32) ? fit(operand(0))
                                                    : operand(0);
  if (op->getNumOperands() != 2)
    return nullptr;
  Term lhs = operand(0), rhs = operand(1);
  if (isa<AddIOp, AddOp>(op))
    return fit(pool.add(lhs, rhs));
  if (isa<SubIOp, SubOp>(op))
    return fit(pool.sub(lhs, rhs));
  if (isa<MulIOp, MulOp>(op))
    return fit(pool.mul(lhs, rhs));
  if (isa<MinSIOp, MinUIOp, MinSOp, MinUOp>(op))
    return pool.min(lhs, rhs);
  if (isa<MaxSIOp, MaxUIOp, MaxSOp, MaxUOp>(op))
    return pool.max(lhs, rhs);

  // A program that divides by 0 does not go on.
  auto canDivide = [&] { return isNatural(rhs) && !holds(pool.isZero(rhs)); };
  if (isa<DivSIOp, DivUIOp, DivSOp, DivUOp>(op) && canDivide())
    return pool.truncDiv(lhs, rhs);
  if (isa<RemSIOp, RemUIOp, RemSOp, RemUOp>(op) && canDivide())
    return pool.sub(lhs, pool.mul(rhs, pool.truncDiv(lhs, rhs)));
  if (isa<FloorDivSIOp, FloorDivSOp>(op) && canDivide())
    return pool.floorDiv(lhs, rhs);
  if (isa<CeilDivSIOp, CeilDivUIOp, CeilDivSOp, CeilDivUOp>(op) && canDivide())
    return pool.floorDiv(pool.add(lhs, pool.add(rhs, -1)), rhs);
  return nullptr;
}

Term SizeAnalysis::ScalarTransfer::evaluateInteger() {
  using namespace arith;
  using namespace index;
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return pool.get(constant.getSExtValue());
  if (isa<tensor::DimOp, tensor::ExtractOp, tensor::RankOp>(op))
    return readTensor();
  if (!llvm::all_of(op->getOperandTypes(), bearsOnSizes))
    return nullptr;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluateAffineMap(apply.getMap(), Atom::Min);
  if (auto least = dyn_cast<affine::AffineMinOp>(op))
    return evaluateAffineMap(least.getMap(), Atom::Min);
  if (auto most = dyn_cast<affine::AffineMaxOp>(op))
    return evaluateAffineMap(most.getMap(), Atom::Max);
  if (isa<CeilDivUIOp, DivUIOp, ExtUIOp, IndexCastUIOp, MaxUIOp, MinUIOp,
          RemUIOp, CastUOp, CeilDivUOp, DivUOp, MaxUOp, MinUOp, RemUOp>(op) &&
      !(isNatural(operand(0)) && isNatural(operand(op->getNumOperands() - 1))))
    return nullptr;
  return evaluateSigned();
}

/// Arith and index name their predicates alike.
Term SizeAnalysis::ScalarTransfer::compare(StringRef predicate) {
  if (!bearsOnSizes(op->getOperand(0).getType()))
    return nullptr;
  Term lhs = operand(0), rhs = operand(1);
  if (predicate == "eq" || predicate == "ne")
    return predicate == "eq" ? pool.equal(lhs, rhs)
                             : pool.negate(pool.equal(lhs, rhs));
  if (predicate.front() == 'u' && !(isNatural(lhs) && isNatural(rhs)))
    return nullptr;
  if (predicate[1] == 'g')
    std::swap(lhs, rhs);
  return predicate.back() == 'e' ? pool.atMost(lhs, rhs) : pool.less(lhs, rhs);
}

Term SizeAnalysis::ScalarTransfer::evaluateCondition() {
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return pool.get(constant.isOne());
  return TypeSwitch<Operation *, Term>(op)
      .Case([&](arith::CmpIOp comparison) {
        return compare(stringifyEnum(comparison.getPredicate()));
      })
      .Case([&](index::CmpOp comparison) {
        return compare(stringifyEnum(comparison.getPred()));
      })
      .Case([&](arith::AndIOp) { return pool.both(operand(0), operand(1)); })
      .Case([&](arith::OrIOp) { return pool.either({operand(0), operand(1)}); })
      .Case([&](arith::XOrIOp) {
        return pool.either({pool.both(operand(0), pool.negate(operand(1))),
                            pool.both(pool.negate(operand(0)), operand(1))});
      })
      .Default(nullptr);
}

Term SizeAnalysis::evaluateScalar(Operation *op) {
  if (op->getNumResults() != 1)
    return nullptr;
  Type type = op->getResult(0).getType();
  ScalarTransfer transfer(*this, op);
  if (type.isSignlessInteger(1))
    return transfer.evaluateCondition();
  return bearsOnSizes(type) ? transfer.evaluateInteger() : nullptr;
}
