//===- LinearSystem.cpp - The facts near a term, as inequalities ----------===//

#include "Dialect/NSA/Symbolic/LinearSystem.h"

#include "mlir/Analysis/Presburger/Simplex.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

static constexpr size_t kMaxVariables = 12, kMaxRows = 32, kMaxMentions = 8;

static bool isLarge(const Integer &number) {
  return number > INT32_MAX || number < INT32_MIN;
}

static bool hasLargeNumber(Term term) {
  return isLarge(term->constant) ||
         llvm::any_of(term->monomials, [](const Monomial &monomial) {
           return isLarge(monomial.coefficient);
         });
}

LinearSystem::LinearSystem(FactSet &facts, Term start)
    : facts(facts), pool(facts.pool), start(start) {
  auto isLogic = [](const Atom *atom) { return atom->kind == Atom::Or; };
  bool isCondition = start->getSubject() && start->getSubject()->isCondition();
  wantsLargeNumbers = !isCondition;
  if (!isCondition)
    addVariables(start);
  for (const Atom *atom : collectAtoms(start, isLogic)) {
    if (atom->kind != Atom::IsZero && atom->kind != Atom::IsNatural)
      continue;
    Term compared = facts.substitute(atom->operands.front());
    wantsLargeNumbers |= hasLargeNumber(compared);
    constrain(compared, facts.getRange(compared));
  }

  for (size_t next = 0; next != variables.size();) {
    Term variable = variables[next++];
    constrain(variable, facts.getRange(variable));
    if (const Atom *atom = variable->getAtom())
      define(atom);
    for (const Atom *leaf : collectLeaves(variable))
      for (auto &[core, range] : facts.getMentions(leaf, kMaxMentions))
        if (!core->getSubject()->isCondition() && core != leaf->term)
          constrain(facts.substitute(core), range);
  }
}

bool LinearSystem::addVariables(Term term) {
  for (const Monomial &monomial : term->monomials) {
    Term variable = monomial.factors.size() == 1
                        ? monomial.factors.front()->term
                        : pool.get(Monomial{Integer(1), monomial.factors});
    if (variables.size() >= kMaxVariables && !variables.contains(variable))
      return false;
    variables.insert(variable);
  }
  return true;
}

void LinearSystem::constrain(Term term, Interval range) {
  for (std::optional<Integer> *end : {&range.low, &range.high})
    if (!wantsLargeNumbers && *end && isLarge(**end))
      end->reset();
  if (ranges.size() < kMaxRows &&
      (wantsLargeNumbers || !hasLargeNumber(term)) && addVariables(term))
    ranges[term] = ranges[term].intersect(range);
}

void LinearSystem::define(const Atom *atom) {
  Interval natural = Interval::atLeast(Integer(0));
  for (Term operand : atom->operands) {
    if (atom->kind == Atom::Min)
      constrain(pool.sub(operand, atom->term), natural);
    if (atom->kind == Atom::Max)
      constrain(pool.sub(atom->term, operand), natural);
  }
  if (atom->kind != Atom::FloorDiv ||
      !facts.getRange(atom->operands[1]).isAtLeast(1))
    return;
  Term dividend = atom->operands[0], divisor = atom->operands[1];
  Term remainder = pool.sub(dividend, pool.mul(divisor, atom->term));
  constrain(remainder, natural);
  constrain(pool.sub(pool.add(divisor, -1), remainder), natural);
  if (facts.getRange(dividend).isAtLeast(0))
    constrain(pool.sub(dividend, atom->term), natural);
  divides = true;
}

SmallVector<Integer> LinearSystem::getCoefficients(Term term) const {
  SmallVector<Integer> row(variables.size() + 1);
  for (const Monomial &monomial : term->monomials) {
    const auto *variable = llvm::find_if(variables, [&](Term candidate) {
      return candidate->monomials.front().factors == monomial.factors;
    });
    row[variable - variables.begin()] = monomial.coefficient;
  }
  row.back() = term->constant;
  return row;
}

presburger::IntegerPolyhedron LinearSystem::build() const {
  presburger::IntegerPolyhedron system(
      presburger::PresburgerSpace::getSetSpace(variables.size()));
  for (const auto &[term, range] : ranges) {
    SmallVector<Integer> row = getCoefficients(term);
    if (range.low) {
      row.back() = term->constant - *range.low;
      system.addInequality(row);
    }
    if (range.high) {
      for (Integer &coefficient : row)
        coefficient = -coefficient;
      row.back() = *range.high - term->constant;
      system.addInequality(row);
    }
  }
  return system;
}

bool LinearSystem::isEmpty() const {
  // The search for an integer point takes exponential time in the variables.
  constexpr size_t kMaxIntegerVariables = 4;
  // Interval arithmetic has already tried one relation by itself.
  if (llvm::count_if(ranges, [](const auto &entry) {
        return entry.first->monomials.size() > 1;
      }) < 2)
    return false;
  presburger::IntegerPolyhedron system = build();
  if (presburger::Simplex(system).isEmpty())
    return true;
  return divides && variables.size() <= kMaxIntegerVariables &&
         !wantsLargeNumbers && system.isIntegerEmpty();
}

std::optional<Integer> LinearSystem::findMaximum() const {
  if (start->monomials.size() > kMaxVariables)
    return std::nullopt;
  presburger::Simplex simplex(build());
  auto optimum = simplex.computeOptimum(presburger::Simplex::Direction::Up,
                                        getCoefficients(start));
  if (!optimum.isBounded())
    return std::nullopt;
  return presburger::floor(*optimum);
}
