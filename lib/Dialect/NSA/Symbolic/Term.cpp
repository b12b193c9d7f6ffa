//===- Term.cpp - Polynomials in a normal form ----------------------------===//

#include "Dialect/NSA/Symbolic/Term.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// Keeps the weight of a term that shares its parts from overflowing.
static constexpr unsigned kHeaviest = 1 << 20;

static bool fitsIn64Bits(const Integer &value) {
  return value >= INT64_MIN && value <= INT64_MAX;
}

/// DenseMap keeps the two highest keys for itself.
static unsigned toKey(llvm::hash_code hash) { return unsigned(hash) >> 1; }

/// Equal integers have one hash, however each is stored.
static int64_t getHashable(const Integer &value) {
  return int64_t(fitsIn64Bits(value) ? value : value % INT64_MAX);
}

static bool isEarlier(const Atom *lhs, const Atom *rhs) {
  return lhs->number < rhs->number;
}

std::optional<int64_t> Polynomial::getValue() const {
  if (!isConstant() || !fitsIn64Bits(constant))
    return std::nullopt;
  return int64_t(constant);
}

const Atom *Polynomial::getAtom() const {
  const Atom *first = getSubject();
  return first && first->term == this ? first : nullptr;
}

Term TermPool::build(SmallVector<Monomial, 4> monomials,
                     const Integer &constant) {
  llvm::sort(monomials, [](const Monomial &lhs, const Monomial &rhs) {
    return std::lexicographical_compare(lhs.factors.begin(), lhs.factors.end(),
                                        rhs.factors.begin(), rhs.factors.end(),
                                        isEarlier);
  });
  SmallVector<Monomial, 4> merged;
  for (Monomial &monomial : monomials) {
    if (!merged.empty() && merged.back().factors == monomial.factors)
      merged.back().coefficient += monomial.coefficient;
    else
      merged.push_back(std::move(monomial));
    if (merged.back().coefficient == 0)
      merged.pop_back();
  }

  llvm::hash_code hash = llvm::hash_value(getHashable(constant));
  for (const Monomial &monomial : merged)
    hash = llvm::hash_combine(hash, getHashable(monomial.coefficient),
                              ArrayRef(monomial.factors));
  SmallVector<Term, 1> &alike = polynomials[toKey(hash)];
  for (Term known : alike)
    if (known->constant == constant && known->monomials == merged)
      return known;
  auto *term = new (polynomialMemory.Allocate()) Polynomial;
  term->monomials = std::move(merged);
  term->constant = constant;
  auto addWeight = [&](unsigned weight) {
    term->weight = std::min(term->weight + weight, kHeaviest);
  };
  // No size has a longer number in its formula, which doubling would make grow.
  auto weigh = [&](const Integer &number) {
    addWeight(fitsIn64Bits(number / 4) ? 0 : kHeaviest);
  };
  weigh(constant);
  for (const Monomial &monomial : term->monomials) {
    weigh(monomial.coefficient);
    for (const Atom *factor : monomial.factors) {
      addWeight(factor->weight);
      term->dependsOnData |= factor->dependsOnData;
      term->isOfSizes &= factor->isOfSizes;
    }
  }
  return alike.emplace_back(term);
}

Atom *TermPool::addAtom(Atom::Kind kind, ArrayRef<Term> operands,
                        const Interval &range) {
  auto *atom = new (atomMemory.Allocate()) Atom;
  atom->kind = kind;
  atom->operands.assign(operands);
  atom->number = numAtoms++;
  atom->dependsOnData = atom->isLeaf() && kind != Atom::Argument;
  for (Term operand : atom->isLeaf() ? ArrayRef<Term>() : operands) {
    atom->weight = std::min(atom->weight + operand->weight, kHeaviest);
    atom->dependsOnData |= operand->dependsOnData;
    atom->isOfSizes &= operand->isOfSizes;
  }
  atom->range = range;
  if (atom->isCondition())
    atom->range = Interval::between(0, 1);
  else if (kind == Atom::Dimension)
    atom->range = Interval::between(0, INT64_MAX);
  else if (kind == Atom::Wrapped || kind == Atom::Entry)
    atom->range = Interval::between(INT64_MIN, INT64_MAX);
  if (kind == Atom::Unknown || kind == Atom::Entry || kind == Atom::Wrapped)
    atom->isOfSizes = atom->range.isAtLeast(0);
  atom->term = get(Monomial{Integer(1), {atom}});
  return atom;
}

Term TermPool::get(int64_t value) {
  Term &recent = recentConstants[uint64_t(value) % recentConstants.size()];
  if (!recent || !recent->is(value))
    recent = get(Integer(value));
  return recent;
}

Term TermPool::create(Atom::Kind kind, const Interval &range) {
  return addAtom(kind, {}, range)->term;
}

Term TermPool::intern(Atom::Kind kind, ArrayRef<Term> operands) {
  auto &alike = atoms[toKey(llvm::hash_combine(kind, operands))];
  for (const Atom *known : alike)
    if (known->kind == kind && ArrayRef(known->operands) == operands)
      return known->term;
  return alike.emplace_back(addAtom(kind, operands))->term;
}

Term TermPool::add(Term lhs, Term rhs) {
  if (lhs->is(0) || rhs->is(0))
    return lhs->is(0) ? rhs : lhs;
  SmallVector<Monomial, 4> sum(ArrayRef(lhs->monomials));
  llvm::append_range(sum, rhs->monomials);
  return build(std::move(sum), lhs->constant + rhs->constant);
}

Term TermPool::sub(Term lhs, Term rhs) {
  SmallVector<Monomial, 4> sum(ArrayRef(lhs->monomials));
  for (const Monomial &monomial : rhs->monomials)
    sum.push_back({-monomial.coefficient, monomial.factors});
  return build(std::move(sum), lhs->constant - rhs->constant);
}

Term TermPool::scale(Term term, const Integer &factor) {
  if (factor == 1)
    return term;
  SmallVector<Monomial, 4> scaled(ArrayRef(term->monomials));
  for (Monomial &monomial : scaled)
    monomial.coefficient *= factor;
  return build(std::move(scaled), term->constant * factor);
}

Term TermPool::mul(Term lhs, Term rhs) {
  constexpr uint64_t kMaxExpandedWeight = 256;
  if (lhs->isConstant())
    std::swap(lhs, rhs);
  if (rhs->isConstant() && (lhs->weight < kHeaviest || rhs->is(1)))
    return scale(lhs, rhs->constant);
  if (uint64_t{lhs->weight + 1} * (rhs->weight + 1) > kMaxExpandedWeight)
    return intern(Atom::Product, {lhs, rhs});

  SmallVector<Monomial, 4> product;
  for (const Monomial &left : lhs->monomials) {
    product.push_back({left.coefficient * rhs->constant, left.factors});
    for (const Monomial &right : rhs->monomials) {
      product.push_back({left.coefficient * right.coefficient, left.factors});
      llvm::append_range(product.back().factors, right.factors);
      llvm::sort(product.back().factors, isEarlier);
    }
  }
  for (const Monomial &right : rhs->monomials)
    product.push_back({right.coefficient * lhs->constant, right.factors});
  return build(std::move(product), lhs->constant * rhs->constant);
}

ScaledTerm TermPool::split(Term term) {
  Integer factor(0);
  for (const Monomial &monomial : term->monomials)
    factor = llvm::gcd(factor, llvm::abs(monomial.coefficient));
  if (term->monomials.front().coefficient < 0)
    factor = -factor;
  if (factor == 1 && term->constant == 0)
    return {term, factor, term->constant};
  SmallVector<Monomial, 4> core(ArrayRef(term->monomials));
  for (Monomial &monomial : core)
    monomial.coefficient /= factor;
  return {build(std::move(core), Integer(0)), factor, term->constant};
}

Term TermPool::divideExactly(const Monomial &monomial, Term divisor) {
  Monomial by{divisor->constant, {}};
  if (!divisor->isConstant()) {
    if (divisor->monomials.size() != 1 || divisor->constant != 0)
      return nullptr;
    by = divisor->monomials.front();
  }
  if (by.coefficient == 0 || !isMultiple(monomial.coefficient, by.coefficient))
    return nullptr;
  Monomial quotient{monomial.coefficient / by.coefficient, monomial.factors};
  for (const Atom *factor : by.factors) {
    const Atom **found = llvm::find(quotient.factors, factor);
    if (found == quotient.factors.end())
      return nullptr;
    quotient.factors.erase(found);
  }
  return quotient.factors.empty() ? get(quotient.coefficient) : get(quotient);
}

Term TermPool::mapAtoms(Term term, function_ref<Term(const Atom *)> replace) {
  if (const Atom *atom = term->getAtom())
    return replace(atom);
  SmallVector<Term> replaced;
  bool isChanged = false;
  for (const Monomial &monomial : term->monomials) {
    for (const Atom *factor : monomial.factors) {
      replaced.push_back(replace(factor));
      isChanged |= replaced.back() != factor->term;
    }
  }
  if (!isChanged)
    return term;
  SmallVector<Monomial, 4> sum;
  Integer constant = term->constant;
  const Term *next = replaced.begin();
  for (const Monomial &monomial : term->monomials) {
    Term product = get(monomial.coefficient);
    for (size_t factor = 0; factor < monomial.factors.size(); ++factor)
      product = mul(product, *next++);
    llvm::append_range(sum, product->monomials);
    constant += product->constant;
  }
  return build(std::move(sum), constant);
}

Term TermPool::replace(Term term, DenseMap<const Atom *, Term> &replacements) {
  return mapAtoms(term, [&](const Atom *atom) {
    if (Term known = replacements.lookup(atom))
      return known;
    auto operands = llvm::map_to_vector<2>(atom->operands, [&](Term operand) {
      return replace(operand, replacements);
    });
    Term result =
        operands == atom->operands ? atom->term : apply(atom->kind, operands);
    return replacements[atom] = result;
  });
}

SmallVector<const Atom *>
sizes::collectAtoms(Term term, function_ref<bool(const Atom *)> enters) {
  llvm::SmallSetVector<const Atom *, 8> found;
  auto add = [&](Term part) {
    for (const Monomial &monomial : part->monomials)
      found.insert_range(monomial.factors);
  };
  add(term);
  for (size_t next = 0; next != found.size();)
    if (const Atom *atom = found[next++]; !enters || enters(atom))
      llvm::for_each(atom->operands, add);
  return SmallVector<const Atom *>(found.getArrayRef());
}

SmallVector<const Atom *> sizes::collectLeaves(Term term) {
  auto isCompound = [](const Atom *atom) { return !atom->isLeaf(); };
  SmallVector<const Atom *> leaves = collectAtoms(term, isCompound);
  llvm::erase_if(leaves, isCompound);
  return leaves;
}
