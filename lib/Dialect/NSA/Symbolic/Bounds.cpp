//===- Bounds.cpp - How small and how large a term can be -----------------===//

#include "Dialect/NSA/Symbolic/FactSet.h"
#include "Dialect/NSA/Symbolic/LinearSystem.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

Interval FactSet::getRange(const Atom *atom) {
  auto of = [&](unsigned operand) { return getRange(atom->operands[operand]); };
  Interval range = atom->range;
  if (atom->weight > kMaxWeight)
    return range;
  if (auto found = foundRanges.find(atom);
      found != foundRanges.end() && found->second.first == state)
    return found->second.second;
  if (atom->kind == Atom::FloorDiv)
    range = of(0).floorDiv(of(1));
  else if (atom->kind == Atom::Min)
    range = of(0).min(of(1));
  else if (atom->kind == Atom::Max)
    range = of(0).max(of(1));
  else if (atom->kind == Atom::Select)
    range = of(1).unite(of(2));
  else if (atom->kind == Atom::Product)
    range = of(0) * of(1);
  range = range.intersect(ranges.lookup(atom->term));
  if (!atom->isLeaf())
    foundRanges[atom] = {state, range};
  return range;
}

Interval FactSet::getRange(Term term) {
  if (const Atom *atom = term->getAtom())
    return getRange(atom);
  Interval sum = Interval::point(term->constant);
  for (const Monomial &monomial : term->monomials) {
    Interval product = getRange(monomial.factors.front());
    for (const Atom *factor : llvm::drop_begin(monomial.factors))
      product = product * getRange(factor);
    sum = sum + product.scale(monomial.coefficient);
  }
  if (term->isConstant())
    return sum;
  auto [core, factor, offset] = pool.split(term);
  return sum.intersect(ranges.lookup(core).scale(factor) +
                       Interval::point(offset));
}

std::optional<Integer> FactSet::findMaximum(Term term) {
  Interval sum = Interval::point(term->constant);
  for (const Monomial &monomial : term->monomials) {
    Interval product = Interval::between(1, 1);
    for (const Atom *factor : monomial.factors) {
      Interval bounded{std::nullopt,
                       LinearSystem(*this, factor->term).findMaximum()};
      product = product * getRange(factor).intersect(bounded);
    }
    sum = sum + product.scale(monomial.coefficient);
  }
  Interval bounded{std::nullopt, LinearSystem(*this, term).findMaximum()};
  return sum.intersect(getRange(term)).intersect(bounded).high;
}

static FactSet::Side flip(FactSet::Side side) {
  return side == FactSet::Side::Lower ? FactSet::Side::Upper
                                      : FactSet::Side::Lower;
}

Term FactSet::findBound(Term term, Side side) {
  if (!term->dependsOnData)
    return term;
  Term sum = pool.get(term->constant);
  for (const Monomial &monomial : term->monomials) {
    Term product = pool.get(monomial.coefficient);
    Side wanted = monomial.coefficient > 0 ? side : flip(side);
    for (const Atom *factor : monomial.factors) {
      Term bound = findBound(factor, wanted);
      if (!bound)
        return nullptr;
      // A product grows with each factor only if none is negative.
      if (monomial.factors.size() > 1) {
        if (!getRange(factor).isAtLeast(0))
          return nullptr;
        if (wanted == Side::Lower)
          bound = pool.max(bound, pool.get(0));
      }
      product = pool.mul(product, bound);
    }
    sum = pool.add(sum, product);
  }
  return sum;
}

Term FactSet::findBound(const Atom *atom, Side side) {
  if (!atom->dependsOnData)
    return atom->term;
  if (atom->isLeaf())
    return findLeafBound(atom, side);
  if (atom->weight > kMaxWeight)
    return nullptr;
  ArrayRef<Term> operands = atom->operands;
  if (atom->kind == Atom::FloorDiv && !operands[1]->dependsOnData &&
      getRange(operands[1]).isAtLeast(1)) {
    Term dividend = findBound(operands[0], side);
    return dividend ? pool.floorDiv(dividend, operands[1]) : nullptr;
  }
  if (!llvm::is_contained({Atom::Min, Atom::Max, Atom::Select}, atom->kind))
    return nullptr;
  Term first = findBound(operands.end()[-2], side);
  Term second = findBound(operands.back(), side);
  Atom::Kind outer = side == Side::Upper ? Atom::Max : Atom::Min;
  Atom::Kind kind = atom->kind == Atom::Select ? outer : atom->kind;
  if (first && second)
    return pool.apply(kind, {first, second});
  if (kind == outer)
    return nullptr;
  return first ? first : second;
}

Term FactSet::findLeafBound(const Atom *leaf, Side side) {
  constexpr size_t kMaxSought = 4, kMaxMentions = 8;
  if (sought.size() >= kMaxSought || llvm::is_contained(sought, leaf))
    return nullptr;
  sought.push_back(leaf);
  llvm::scope_exit done([&] { sought.pop_back(); });

  Term best = nullptr;
  auto offer = [&](Term core, const Interval &range) {
    for (int64_t sign : {1, -1}) {
      // The leaf is `sign * core + rest`.
      Term rest = pool.sub(leaf->term, pool.scale(core, Integer(sign)));
      Interval scaled = range.scale(Integer(sign));
      std::optional<Integer> end =
          side == Side::Upper ? scaled.high : scaled.low;
      // That a number has 64 bits says nothing about a size.
      if (!end || llvm::abs(*end) >= INT64_MAX ||
          llvm::is_contained(collectLeaves(rest), leaf))
        continue;
      if (Term bound = findBound(pool.add(rest, pool.get(*end)), side))
        best = !best ? bound
                     : pool.apply(side == Side::Upper ? Atom::Min : Atom::Max,
                                  {best, bound});
    }
  };
  offer(leaf->term, getRange(leaf));
  for (const Bound &bound : getMentions(leaf, kMaxMentions))
    if (!bound.core->getSubject()->isCondition())
      offer(substitute(bound.core), bound.range);
  return best;
}
