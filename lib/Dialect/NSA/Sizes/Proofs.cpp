//===- Proofs.cpp - What the code before each op proves -------------------===//

#include "Dialect/NSA/Sizes/Proofs.h"

#include "Dialect/NSA/IR/OpList.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

bool Proofs::isChecked(Operation *op, const SymbolicEvaluator *evaluator) {
  if (!evaluator || isa<ExpectSizesOp>(op))
    return true;
  if (!findCheckedRule(op) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
    return false;
  // A kernel sums a long list of counts faster, with threads.
  if (checker == Checker::Beforehand)
    return !(isOperator(op) && evaluator->sumsCounts());
  // A lowering may drop a cast, or merge elementwise ops.
  return isOperator(op) ||
         (checker == Checker::Lowering && findUpstreamRule(op));
}

void Proofs::sawRule(Operation *op, const SymbolicEvaluator &evaluator) {
  if (!findCheckedRule(op))
    return;
  ops[op].isReliedOn = isChecked(op, &evaluator);
  ArrayRef<RuleResult> results = evaluator.getResults();
  if (isOperator(op) && !results.empty() && results.front().rowBound &&
      !evaluator.getScannedOperands().empty())
    ragged = op;
  if (!op->hasTrait<Pointwise>() ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return;
  SmallVector<Term> sizes;
  for (Value operand : op->getOperands())
    for (Term size : getTerms(operand).getSizes())
      sizes.push_back(facts.simplify(size));
  equalSizes.vote(op, llvm::map_to_vector(sizes, [&](Term size) -> int32_t {
                    return llvm::find(sizes, size) - sizes.begin();
                  }));
}

void Proofs::sawRequirement(Operation *op, const Requirement &requirement,
                            bool isProven) {
  if (auto *known = ops.find(op); known != ops.end())
    known->second.requirements.vote(
        StringAttr::get(op->getContext(), requirement.message), isProven);
}

void Proofs::leaveOp(Operation *op) {
  if (isa<arith::CmpIOp>(op) && op->getResult(0).getType().isInteger())
    comparisons.vote(op, facts.glance(getTerm(op->getResult(0)))->getValue());
  if (op != std::exchange(ragged, nullptr))
    return;
  Value result = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type || !type.isDynamicDim(0))
    return;
  Term rows = facts.simplify(getTerms(result).getSizes().front());
  Value &first = firstWithRows[{rows, op->getBlock()}];
  // The entry may be of an earlier visit, in which `first` had other rows.
  bool isEarlier = first && first.getDefiningOp()->isBeforeInBlock(op) &&
                   facts.provesEqual(getTerms(first).getSizes().front(), rows);
  sameRows.vote(op, isEarlier ? first : Value());
  if (!isEarlier)
    first = result;
}
