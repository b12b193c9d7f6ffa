//===- FactSet.cpp - Learning and forgetting ------------------------------===//

#include "Dialect/NSA/Symbolic/FactSet.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

void FactSet::changed(llvm::unique_function<void()> undo) {
  undos.push_back(std::move(undo));
  state = ++numStates;
}

void FactSet::undoTo(size_t numChanges) {
  for (; undos.size() > numChanges; undos.pop_back())
    undos.back()();
}

FactSet::Scope::~Scope() {
  facts.undoTo(numChanges);
  facts.state = state;
}

bool FactSet::assume(Term condition) { return note(simplify(condition)); }

bool FactSet::note(Term condition) {
  size_t numChanges = undos.size();
  uint64_t before = std::exchange(state, ++numStates);
  // What follows from a new fact is found without further suppositions.
  llvm::SaveAndRestore supposed(numSupposed, numSupposed + 1);
  llvm::SaveAndRestore learning(isLearning, true);
  bool isPossible = add(condition);
  if (!isPossible)
    undoTo(numChanges);
  state = undos.size() == numChanges ? before : ++numStates;
  return isPossible;
}

bool FactSet::add(Term condition) {
  constexpr unsigned kMaxConsequences = 128;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxConsequences)
    return true;
  condition = simplifyTerm(condition);
  const Atom *subject = condition->getSubject();
  if (!subject)
    return !condition->is(0);
  bool isAsserted = condition == subject->term;
  Term operand = subject->operands.front();
  switch (subject->kind) {
  case Atom::IsNatural:
    return narrow(operand, isAsserted ? Interval::atLeast(Integer(0))
                                      : Interval::atMost(Integer(-1)));
  case Atom::IsZero:
    return isAsserted ? narrow(operand, Interval::between(0, 0))
                      : exclude(subject);
  case Atom::Or:
    if (isAsserted)
      break;
    return llvm::all_of(subject->operands, [&](Term alternative) {
      return add(pool.negate(alternative));
    });
  default:
    break;
  }
  return record(subject->term, Interval::between(isAsserted, isAsserted));
}

bool FactSet::exclude(const Atom *isZero) {
  Term operand = isZero->operands.front();
  Interval range = getRange(operand);
  if (range.isAtLeast(0))
    return narrow(operand, Interval::atLeast(Integer(1)));
  if (range.isAtMost(0))
    return narrow(operand, Interval::atMost(Integer(-1)));
  return record(isZero->term, Interval::between(0, 0)) &&
         revisitAlternatives(operand);
}

bool FactSet::narrow(Term term, const Interval &range) {
  auto [core, factor, offset] = pool.split(term);
  Interval known = getRange(core);
  Interval narrowed =
      (range + Interval::point(-offset)).unscale(factor).intersect(known);
  if (narrowed.isEmpty() || narrowed == known)
    return !narrowed.isEmpty();
  if (narrowed.isPoint()) {
    Term difference = pool.sub(core, pool.get(*narrowed.low));
    if (const Atom *atom = chooseReplaced(difference)) {
      const Monomial *own = llvm::find_if(core->monomials, [&](auto &monomial) {
        return monomial.factors.front() == atom;
      });
      return replace(
          atom, pool.sub(atom->term, pool.scale(difference, own->coefficient)));
    }
  }
  // Only the ends that are news are kept, since the others follow anyway.
  Interval news = ranges.lookup(core);
  if (narrowed.low != known.low || narrowed.isPoint())
    news.low = narrowed.low;
  if (narrowed.high != known.high || narrowed.isPoint())
    news.high = narrowed.high;
  return record(core, news) && revisitAlternatives(core);
}

bool FactSet::record(Term core, const Interval &range) {
  Interval old = std::exchange(ranges[core], range);
  changed([this, core, old] {
    if (old == Interval())
      ranges.erase(core);
    else
      ranges[core] = old;
  });
  mention({core, range});
  return true;
}

void FactSet::mention(const Bound &bound) {
  for (const Atom *atom : collectAtoms(bound.core)) {
    if (!atom->isLeaf() || atom->kind == Atom::Variable ||
        atom->kind == Atom::Carried)
      continue;
    mentions[atom].push_back(bound);
    changed([this, atom] { mentions[atom].pop_back(); });
  }
}

ArrayRef<FactSet::Bound> FactSet::getMentions(const Atom *leaf,
                                              size_t limit) const {
  auto found = mentions.find(leaf);
  return found == mentions.end() ? ArrayRef<Bound>()
                                 : ArrayRef(found->second).take_back(limit);
}

/// The leaf that `difference == 0` is solved for, or null. What depends on data
/// goes first, then what the user did not name, and among equals the latest.
const Atom *FactSet::chooseReplaced(Term difference) const {
  auto rank = [&](const Atom *atom) {
    return std::tuple(atom->dependsOnData, !named.contains(atom), atom->number);
  };
  SmallVector<const Atom *> all = collectAtoms(difference), nested;
  for (const Atom *atom : all)
    for (Term operand : atom->operands)
      for (const Monomial &monomial : operand->monomials)
        llvm::append_range(nested, monomial.factors);
  for (const Monomial &monomial : difference->monomials)
    if (monomial.factors.size() > 1)
      llvm::append_range(nested, monomial.factors);

  const Atom *best = nullptr;
  for (const Monomial &monomial : difference->monomials) {
    const Atom *atom = monomial.factors.front();
    if (atom->isLeaf() && llvm::abs(monomial.coefficient) == 1 &&
        !llvm::is_contained(nested, atom) && (!best || rank(atom) > rank(best)))
      best = atom;
  }
  if (!best || best->dependsOnData)
    return best;
  bool wouldLoseName =
      named.contains(best) && llvm::any_of(all, [&](const Atom *atom) {
        return atom->isLeaf() && !named.contains(atom);
      });
  return difference->dependsOnData || wouldLoseName ? nullptr : best;
}

bool FactSet::replace(const Atom *atom, Term replacement) {
  // Forgetting a fact is sound, and keeps a much used size from taking long.
  constexpr size_t kMaxRestated = 256, kMaxRestatedOnTrial = 16;
  SmallVector<Bound> restated(
      getMentions(atom, isLearning ? kMaxRestated : kMaxRestatedOnTrial));
  restated.push_back({atom->term, getRange(atom)});
  replacements[atom] = replacement;
  changed([this, atom] { replacements.erase(atom); });
  // If an operand is replaced later, the new atom inherits this equality.
  if (!atom->operands.empty())
    mention({pool.sub(atom->term, replacement), Interval::between(0, 0)});
  return llvm::all_of(llvm::reverse(restated), [&](const Bound &bound) {
    Term core = substitute(bound.core);
    if (bound.core->getSubject()->isCondition())
      return add(bound.range.isAtLeast(1) ? core : pool.negate(core));
    return add(pool.isWithin(core, bound.range));
  });
}

/// Assumes the last alternative of a disjunction whose others have just been
/// ruled out by a fact about `core`.
bool FactSet::revisitAlternatives(Term core) {
  constexpr size_t kMaxRevisited = 8;
  for (const Atom *leaf : collectLeaves(core)) {
    for (const Bound &bound :
         SmallVector<Bound>(getMentions(leaf, kMaxRevisited))) {
      const Atom *atom = bound.core->getAtom();
      if (!atom || atom->kind != Atom::Or)
        continue;
      Term left = pool.either(llvm::map_to_vector(
          atom->operands, [&](Term other) { return simplifyTerm(other); }));
      if (left != bound.core && !add(left))
        return false;
    }
  }
  return true;
}
