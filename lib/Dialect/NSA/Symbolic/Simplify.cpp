//===- Simplify.cpp - Proving, and simplifying by what is proven ----------===//

#include "Dialect/NSA/Symbolic/FactSet.h"
#include "Dialect/NSA/Symbolic/LinearSystem.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// The most suppositions of one query, and the most that are open at once.
static constexpr unsigned kFuel = 200, kMaxSupposed = 4;
/// Keeps a long chain of replacements from overflowing the stack.
static constexpr unsigned kMaxRecursion = 256;

Term FactSet::simplify(Term term) {
  // Each query earns one supposition, so that hard ones cannot add up.
  fuel = std::min<uint64_t>(++credit, kFuel);
  return simplifyTerm(term);
}

Term FactSet::glance(Term term) {
  if (term->isOfSizes)
    return simplify(term);
  llvm::SaveAndRestore apart(state, ++numStates);
  llvm::SaveAndRestore supposed(numSupposed, kMaxSupposed);
  return simplifyTerm(term);
}

Term FactSet::simplifyTerm(Term term) {
  if (term->isConstant())
    return term;
  term =
      pool.mapAtoms(term, [&](const Atom *atom) { return simplifyAtom(atom); });
  if (term->getAtom())
    return term;
  term = cancelExactDivisions(term);
  Interval range = term->monomials.size() > 1 ? getRange(term) : Interval();
  return range.isPoint() ? pool.get(*range.low) : term;
}

/// d * (a // d) is a, if the remainder is known to be 0.
Term FactSet::cancelExactDivisions(Term term) {
  for (const Monomial &monomial : term->monomials) {
    for (const Atom *factor : monomial.factors) {
      if (factor->kind != Atom::FloorDiv)
        continue;
      Term multiple = pool.mul(factor->operands[1], factor->term);
      Term count = pool.divideExactly(monomial, multiple);
      Term remainder = pool.sub(factor->operands[0], multiple);
      if (count && getRange(remainder) == Interval::between(0, 0))
        return cancelExactDivisions(pool.add(term, pool.mul(count, remainder)));
    }
  }
  return term;
}

/// Applies the replacements and nothing else. Inside a leaf no more is done, so
/// that it stays the same atom as bounds are learnt.
Term FactSet::substitute(Term term) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxRecursion)
    return term;
  return pool.mapAtoms(term, [&](const Atom *atom) {
    if (CacheEntry entry = substituted.lookup(atom); entry.state == state)
      return entry.result;
    auto operands = llvm::map_to_vector<2>(
        atom->operands, [&](Term operand) { return substitute(operand); });
    Term result = atom->term;
    if (operands != atom->operands)
      result = substitute(pool.apply(atom->kind, operands));
    else if (Term replacement = replacements.lookup(atom))
      result = substitute(replacement);
    substituted[atom] = {state, result};
    return result;
  });
}

Term FactSet::simplifyAtom(const Atom *atom) {
  if (CacheEntry entry = simplified.lookup(atom); entry.state == state)
    return entry.result;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxRecursion || atom->weight > kMaxWeight)
    return atom->term;
  Term result = simplifyFresh(atom);
  simplified[atom] = {state, result};
  return result;
}

Term FactSet::simplifyFresh(const Atom *atom) {
  Term result = atom->term;
  if (atom->isLeaf())
    result = substitute(result);
  if (result != atom->term)
    return simplifyTerm(result);
  if (Interval range = getRange(atom); range.isPoint())
    return pool.get(*range.low);
  if (atom->isLeaf())
    return result;
  if (atom->kind == Atom::Select)
    return simplifySelect(atom);

  SmallVector<Term, 2> operands;
  for (Term operand : atom->operands) {
    operands.push_back(simplifyTerm(operand));
    if (atom->kind == Atom::Or && operands.back()->is(1))
      return operands.back();
  }
  if (operands != atom->operands)
    return simplifyTerm(pool.apply(atom->kind, operands));

  switch (atom->kind) {
  case Atom::Min:
  case Atom::Max:
    for (unsigned lesser : {0, 1})
      if (holds(pool.atMost(operands[lesser], operands[1 - lesser])))
        return operands[atom->kind == Atom::Min ? lesser : 1 - lesser];
    return result;
  case Atom::Wrapped: {
    Interval range = getRange(operands[0]);
    return range.intersect(atom->range) == range ? operands[0] : result;
  }
  case Atom::IsZero:
  case Atom::IsNatural:
  case Atom::Or:
    return decide(atom);
  default:
    return result;
  }
}

bool FactSet::holds(Term condition) {
  return numSupposed > 0 || condition->isConstant()
             ? simplifyTerm(condition)->is(1)
             : refutes(pool.negate(condition));
}

Term FactSet::decide(const Atom *condition) {
  if (condition->kind != Atom::Or) {
    Interval range = getRange(condition->operands.front());
    bool isZero = condition->kind == Atom::IsZero;
    if (range.isAtMost(-1) || (isZero && range.isAtLeast(1)))
      return pool.get(0);
    if (range.isAtLeast(0) && (!isZero || range.isAtMost(0)))
      return pool.get(1);
  }
  if (numSupposed > 0)
    return condition->term;
  if (refutes(pool.negate(condition->term)))
    return pool.get(1);
  return refutes(condition->term) ? pool.get(0) : condition->term;
}

bool FactSet::suppose(Term condition, function_ref<void()> body) {
  if (fuel == 0 || numSupposed >= kMaxSupposed)
    return false;
  --fuel, --credit;
  Scope scope(*this);
  // What is found with a supposition open must not pass for a full answer.
  state = ++numStates;
  llvm::SaveAndRestore supposed(numSupposed, numSupposed + 1);
  if (!add(condition))
    return true;
  body();
  return false;
}

bool FactSet::refutes(Term condition) {
  Term simple = numSupposed > 0 ? simplifyTerm(condition) : condition;
  if (simple->isConstant())
    return simple->is(0);
  bool isRefuted = false;
  if (suppose(simple,
              [&] { isRefuted = LinearSystem(*this, simple).isEmpty(); }))
    return true;
  return isRefuted || refutesByCases(simple);
}

bool FactSet::refutesByCases(Term condition) {
  Term choice = nullptr;
  bool divides = false;
  // The innermost choice comes last, and may decide the outer ones.
  for (const Atom *atom :
       collectAtoms(condition, [](auto *atom) { return !atom->isLeaf(); })) {
    if (atom->kind == Atom::Select)
      choice = atom->operands[0];
    else if (atom->kind == Atom::Min || atom->kind == Atom::Max)
      choice = pool.atMost(atom->operands[0], atom->operands[1]);
    divides |= atom->kind == Atom::FloorDiv;
  }
  // A linear system cannot say that a remainder is not 0, only its sign.
  const Atom *subject = condition->getSubject();
  if (!choice && divides && subject->kind == Atom::IsZero &&
      condition != subject->term)
    choice = pool.isNatural(subject->operands.front());
  auto refutesIf = [&](Term chosen) {
    bool isRefuted = false;
    auto search = [&] {
      isRefuted = refutes(condition) || LinearSystem(*this, chosen).isEmpty();
    };
    return suppose(chosen, search) || isRefuted;
  };
  return choice && refutesIf(choice) && refutesIf(pool.negate(choice));
}

Term FactSet::simplifySelect(const Atom *select) {
  Term condition = simplifyTerm(select->operands[0]);
  if (condition->isConstant())
    return simplifyTerm(select->operands[condition->is(0) ? 2 : 1]);
  Term cases[] = {condition, pool.negate(condition)};
  Term values[] = {simplifyTerm(select->operands[1]),
                   simplifyTerm(select->operands[2])};
  if (numSupposed > 0)
    return pool.select(condition, values[0], values[1]);

  // Each value need only be right in its own case.
  for (auto [own, value] : llvm::zip_equal(cases, values)) {
    Term simpler = value;
    suppose(own, [&] { simpler = simplifyTerm(simpler); });
    if (simpler->weight < value->weight)
      value = simpler;
  }
  auto implies = [&](Term premise, Term conclusion) {
    return refutes(pool.both(premise, pool.negate(conclusion)));
  };
  for (unsigned side : {0, 1})
    if (implies(cases[side], pool.equal(values[0], values[1])))
      return values[1 - side];
  if (condition->getSubject()->kind == Atom::IsNatural)
    for (unsigned side : {0, 1})
      if (implies(cases[side], pool.atMost(values[1], values[0])) &&
          implies(cases[1 - side], pool.atMost(values[0], values[1])))
        return side == 0 ? pool.max(values[0], values[1])
                         : pool.min(values[0], values[1]);
  return pool.select(condition, values[0], values[1]);
}
