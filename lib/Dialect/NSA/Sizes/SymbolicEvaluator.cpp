//===- SymbolicEvaluator.cpp - Shape rules as formulas --------------------===//

#include "Dialect/NSA/Sizes/SymbolicEvaluator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// The numbers of a loop's variables. Those of its state count from 0.
static constexpr int64_t kPosition = -1, kOwnPreviousValue = -2;

template <typename T>
static T withFormula(Term formula) {
  T result;
  result.formula = formula;
  return result;
}

Term ValueTerms::getSize(TermPool &pool, size_t dim) const {
  if (dim < getSizes().size())
    return getSizes()[dim];
  return pool.apply(Atom::Dimension, {getIdentity(), pool.get(dim)});
}

Term SymbolicEvaluator::getTerm(const Size &size) {
  if (size.known)
    return pool.get(*size.known);
  return size.formula ? size.formula : pool.create(Atom::Unknown, {});
}

Term SymbolicEvaluator::getTerm(Condition condition) {
  if (condition.known)
    return pool.get(*condition.known);
  return condition.formula ? condition.formula
                           : pool.isNatural(getTerm(Size()));
}

Size SymbolicEvaluator::readRank(unsigned operand) {
  return withFormula<Size>(terms[operand].getRank());
}

Size SymbolicEvaluator::readSize(unsigned operand, int64_t dim) {
  return withFormula<Size>(terms[operand].getSize(pool, dim));
}

Size SymbolicEvaluator::readIndex(unsigned operand) {
  return withFormula<Size>(terms[operand].front());
}

Size SymbolicEvaluator::readEntry(unsigned operand, ArrayRef<Size> position) {
  SmallVector<Term> operands = {terms[operand].getIdentity()};
  if (operands.front()->isConstant())
    operands.front() = getTerm(Size());
  for (const Size &index : position)
    operands.push_back(getTerm(index));
  return withFormula<Size>(pool.apply(Atom::Entry, operands));
}

Size SymbolicEvaluator::emit(Arithmetic kind, const Size &lhs,
                             const Size &rhs) {
  using Operation = Term (TermPool::*)(Term, Term);
  // In the order of `Arithmetic`.
  static constexpr Operation kOperations[] = {
      &TermPool::add,      &TermPool::sub, &TermPool::mul,
      &TermPool::truncDiv, &TermPool::min, &TermPool::max};
  Term first = getTerm(lhs);
  return withFormula<Size>(
      (pool.*kOperations[llvm::to_underlying(kind)])(first, getTerm(rhs)));
}

Condition SymbolicEvaluator::emit(Comparison kind, const Size &lhs,
                                  const Size &rhs) {
  Term first = getTerm(lhs), second = getTerm(rhs);
  return withFormula<Condition>(kind == Comparison::Equal
                                    ? pool.equal(first, second)
                                    : pool.atMost(first, second));
}

Condition SymbolicEvaluator::emit(Logic kind, Condition lhs, Condition rhs) {
  Term first = getTerm(lhs), second = getTerm(rhs);
  return withFormula<Condition>(kind == Logic::Either
                                    ? pool.either({first, second})
                                    : pool.both(first, second));
}

Size SymbolicEvaluator::emitSelect(Condition condition, const Size &ifTrue,
                                   const Size &ifFalse) {
  Term chosen = getTerm(condition), first = getTerm(ifTrue);
  return withFormula<Size>(pool.select(chosen, first, getTerm(ifFalse)));
}

Term SymbolicEvaluator::getVariable(int64_t number) {
  return pool.apply(Atom::Variable, {pool.get(loopDepth), pool.get(number)});
}

/// Runs the step once, on variables. Each part of the state then gets a term
/// that names only what it depends on, so that two rules that count the same
/// thing agree on it, whatever else their loops carry.
Shape SymbolicEvaluator::emitLoop(const Size &count, ArrayRef<Size> state,
                                  LoopStep step) {
  llvm::SaveAndRestore nested(loopDepth, loopDepth + 1);
  size_t firstInside = requirements.size();
  Shape variables;
  for (size_t part = 0; part < state.size(); ++part)
    variables.push_back(withFormula<Size>(getVariable(part)));
  Term position = getVariable(kPosition);
  Shape next = step(withFormula<Size>(position), variables);

  DenseMap<const Atom *, Term> resolved;
  DenseMap<std::pair<Term, Term>, Term> twins;
  Term end = getTerm(count);
  Shape totals;
  for (auto [part, variable] : llvm::enumerate(variables)) {
    Term initial = getTerm(state[part]), update = getTerm(next[part]);
    Term &carried = twins[{initial, update}];
    if (!carried) {
      DenseMap<const Atom *, Term> replacements = resolved;
      replacements[variable.formula->getAtom()] =
          getVariable(kOwnPreviousValue);
      // What needs a later part is left without a formula.
      for (const Size &later : ArrayRef(variables).drop_front(part + 1))
        replacements[later.formula->getAtom()] = getTerm(Size());
      carried = pool.apply(Atom::Carried, {pool.get(loopDepth), initial,
                                           pool.replace(update, replacements)});
    }
    resolved[variable.formula->getAtom()] = carried;
    totals.push_back(
        withFormula<Size>(pool.apply(Atom::Total, {end, carried})));
  }
  for (Requirement &inside : llvm::drop_begin(requirements, firstInside)) {
    inside.condition = pool.apply(
        Atom::ForAll, {end, pool.replace(inside.condition, resolved)});
    inside.sizes.clear();
  }
  return totals;
}

Size SymbolicEvaluator::emitSum(unsigned, function_ref<Size()> checkedSum) {
  hasSummed = true;
  return checkedSum();
}

void SymbolicEvaluator::emitCheck(Condition condition, const Twine &message,
                                  ArrayRef<Size> sizes) {
  requirements.push_back(
      {getTerm(condition), message.str(),
       llvm::map_to_vector<2>(sizes, [&](auto &size) { return getTerm(size); }),
       isRulingOutOverflow});
}
