//===- Identities.cpp - How atoms fold, whatever is known -----------------===//

#include "Dialect/NSA/Symbolic/Term.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// An order in which the operands of a commutative atom come the same each
/// time, with constants last.
static bool comesFirst(Term lhs, Term rhs) {
  auto key = [](Term term) {
    return std::tuple(term->isConstant(),
                      term->isConstant() ? 0 : term->getSubject()->number,
                      term->weight, term->constant);
  };
  return key(lhs) < key(rhs);
}

/// The division by a constant that `term` consists of, or null.
static const Atom *getQuotient(Term term) {
  const Atom *atom = term->getAtom();
  return atom && atom->kind == Atom::FloorDiv &&
                 atom->operands[1]->isConstant() &&
                 atom->operands[1]->constant > 0
             ? atom
             : nullptr;
}

Term TermPool::floorDiv(Term lhs, Term rhs) {
  if (rhs->isConstant() && rhs->constant <= 0)
    return intern(Atom::FloorDiv, {lhs, rhs});

  // (d * a + b) // d is a + b // d.
  Term whole =
      get(rhs->isConstant() ? llvm::floorDiv(lhs->constant, rhs->constant)
                            : Integer(0));
  for (const Monomial &monomial : lhs->monomials)
    if (Term quotient = divideExactly(monomial, rhs))
      whole = add(whole, quotient);
  Term rest = sub(lhs, mul(whole, rhs));
  if (rest->is(0) || (rest->isConstant() && rhs->isConstant()))
    return whole;
  if (!rhs->isConstant())
    return add(whole, intern(Atom::FloorDiv, {rest, rhs}));

  auto [core, factor, offset] = split(rest);
  // (g * a + b) // (g * d) is (a + b // g) // d.
  if (Integer common = llvm::gcd(llvm::abs(factor), rhs->constant); common > 1)
    return add(whole, floorDiv(add(scale(core, factor / common),
                                   get(llvm::floorDiv(offset, common))),
                               get(rhs->constant / common)));
  // (a // c + b) // d is (a + b * c) // (c * d).
  if (const Atom *inner = getQuotient(core); inner && factor == 1)
    return add(whole, floorDiv(add(inner->operands[0],
                                   scale(inner->operands[1], offset)),
                               mul(inner->operands[1], rhs)));
  return add(whole, intern(Atom::FloorDiv, {rest, rhs}));
}

Term TermPool::truncDiv(Term lhs, Term rhs) {
  Term zero = get(0);
  return select(isNatural(lhs), floorDiv(lhs, rhs),
                sub(zero, floorDiv(sub(zero, lhs), rhs)));
}

Term TermPool::select(Term condition, Term ifTrue, Term ifFalse) {
  if (condition->isConstant() || ifTrue == ifFalse)
    return condition->is(0) ? ifFalse : ifTrue;
  if (!condition->getAtom())
    return intern(Atom::Select, {negate(condition), ifFalse, ifTrue});
  return intern(Atom::Select, {condition, ifTrue, ifFalse});
}

Term TermPool::isZero(Term term) {
  if (term->isConstant())
    return get(term->constant == 0);
  auto [core, factor, offset] = split(term);
  if (!isMultiple(offset, factor))
    return get(0);
  return intern(Atom::IsZero, add(core, get(offset / factor)));
}

Term TermPool::isNatural(Term term) {
  if (term->isConstant())
    return get(term->constant >= 0);
  auto [core, factor, offset] = split(term);
  if (factor < 0)
    return negate(isNatural(sub(get(-1), term)));
  Term shift = get(llvm::floorDiv(offset, factor));
  // a // d >= c is a >= c * d.
  if (const Atom *quotient = getQuotient(core))
    return isNatural(
        add(quotient->operands[0], mul(shift, quotient->operands[1])));
  return intern(Atom::IsNatural, add(core, shift));
}

Term TermPool::isWithin(Term term, const Interval &range) {
  if (range.isPoint())
    return equal(term, get(*range.low));
  return both(range.low ? atMost(get(*range.low), term) : get(1),
              range.high ? atMost(term, get(*range.high)) : get(1));
}

Term TermPool::either(ArrayRef<Term> conditions) {
  llvm::SmallSetVector<Term, 4> flat;
  for (Term condition : conditions) {
    const Atom *atom = condition->getAtom();
    if (atom && atom->kind == Atom::Or)
      flat.insert_range(atom->operands);
    else if (!condition->is(0))
      flat.insert(condition);
  }
  if (llvm::any_of(flat, [&](Term condition) {
        return condition->is(1) || flat.contains(negate(condition));
      }))
    return get(1);
  if (flat.size() < 2)
    return flat.empty() ? get(0) : flat.front();
  SmallVector<Term> sorted(flat.getArrayRef());
  llvm::sort(sorted, comesFirst);
  return intern(Atom::Or, sorted);
}

Term TermPool::apply(Atom::Kind kind, ArrayRef<Term> operands) {
  switch (kind) {
  case Atom::FloorDiv:
    return floorDiv(operands[0], operands[1]);
  case Atom::Min:
  case Atom::Max: {
    Term lhs = operands[0], rhs = operands[1];
    if (Term gap = sub(rhs, lhs); gap->isConstant())
      return (gap->constant >= 0) == (kind == Atom::Min) ? lhs : rhs;
    if (comesFirst(rhs, lhs))
      std::swap(lhs, rhs);
    return intern(kind, {lhs, rhs});
  }
  case Atom::Select:
    return select(operands[0], operands[1], operands[2]);
  case Atom::Product:
    return mul(operands[0], operands[1]);
  case Atom::Wrapped:
    if (operands[0]->isConstant()) {
      Integer lowest(INT64_MIN);
      return get(llvm::mod(operands[0]->constant - lowest, lowest * -2) +
                 lowest);
    }
    break;
  case Atom::IsZero:
    return isZero(operands[0]);
  case Atom::IsNatural:
    return isNatural(operands[0]);
  case Atom::Or:
    return either(operands);
  case Atom::ForAll:
    if (operands[0]->is(0) || operands[1]->is(1))
      return get(1);
    break;
  default:
    break;
  }
  return intern(kind, operands);
}
