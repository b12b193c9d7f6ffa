//===- FactSet.h - What is known about sizes at one place -------*- C++ -*-===//
//
// A small prover, which is sound but not complete. Equalities become
// replacements, and other facts become ranges. A condition is proven if its
// opposite leads to a contradiction: in those ranges, in a linear system of the
// facts nearby, or in each case of a choice. Every query has bounded work.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SYMBOLIC_FACTSET_H
#define LIB_DIALECT_NSA_SYMBOLIC_FACTSET_H

#include "Dialect/NSA/Symbolic/Term.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/FunctionExtras.h"

namespace mlir::nsa::sizes {

/// No term is worked on that is heavier than this.
constexpr unsigned kMaxWeight = 1024;

class FactSet {
public:
  /// A fact does not replace an atom of `named` by one that is not.
  FactSet(TermPool &pool, const DenseSet<const Atom *> &named)
      : pool(pool), named(named) {}

  /// Forgets, when it ends, all that was assumed while it lived.
  class Scope {
  public:
    explicit Scope(FactSet &facts)
        : facts(facts), numChanges(facts.undos.size()), state(facts.state) {}
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    FactSet &facts;
    size_t numChanges;
    uint64_t state;
  };

  /// Adds a fact. Fails, and adds nothing, if it is found to be impossible.
  [[nodiscard]] bool assume(Term condition);
  /// The same, but quicker, for a fact that is not in doubt.
  bool note(Term condition);

  /// The simplest term found that equals `term` wherever the facts hold.
  Term simplify(Term term);
  /// The same, but with little effort unless `term` is made of sizes. A program
  /// may have much arithmetic that bears on no size.
  Term glance(Term term);
  bool proves(Term condition) { return simplify(condition)->is(1); }
  bool provesEqual(Term lhs, Term rhs) {
    return lhs == rhs || simplify(lhs) == simplify(rhs);
  }

  /// The values of a simplified term, by interval arithmetic.
  Interval getRange(Term term);
  /// An upper bound of a simplified term that also draws on related facts.
  std::optional<Integer> findMaximum(Term term);
  enum class Side : uint8_t { Lower, Upper };
  /// A bound of a simplified term that depends on no data, or null.
  Term findBound(Term term, Side side);

private:
  friend class LinearSystem;

  /// `core` lies in `range`.
  struct Bound {
    Term core;
    Interval range;
  };
  struct CacheEntry {
    uint64_t state = 0;
    Term result = nullptr;
  };
  using Cache = DenseMap<const Atom *, CacheEntry>;

  // FactSet.cpp. Each `bool` is false for a contradiction.
  bool add(Term condition);
  bool narrow(Term term, const Interval &range);
  bool exclude(const Atom *isZero);
  bool record(Term core, const Interval &range);
  const Atom *chooseReplaced(Term difference) const;
  bool replace(const Atom *atom, Term replacement);
  bool revisitAlternatives(Term core);
  /// The latest `limit` facts that mention `leaf`.
  ArrayRef<Bound> getMentions(const Atom *leaf, size_t limit) const;
  void mention(const Bound &bound);
  void changed(llvm::unique_function<void()> undo);
  void undoTo(size_t numChanges);

  // Simplify.cpp.
  Term simplifyTerm(Term term);
  Term simplifyAtom(const Atom *atom);
  Term simplifyFresh(const Atom *atom);
  Term simplifySelect(const Atom *select);
  Term cancelExactDivisions(Term term);
  Term substitute(Term term);
  Term decide(const Atom *condition);
  bool holds(Term condition);
  bool refutes(Term condition);
  bool refutesByCases(Term condition);
  /// Runs `body` with `condition` assumed, unless that is impossible or there
  /// is no fuel. Tells whether it is impossible.
  bool suppose(Term condition, function_ref<void()> body);

  // Bounds.cpp.
  Interval getRange(const Atom *atom);
  Term findBound(const Atom *atom, Side side);
  Term findLeafBound(const Atom *leaf, Side side);

  TermPool &pool;
  const DenseSet<const Atom *> &named;
  /// An equality replaces one of its leaves, if it can.
  DenseMap<const Atom *, Term> replacements;
  /// All other facts, by their core. A condition's range is 0 or 1.
  DenseMap<Term, Interval> ranges;
  DenseMap<const Atom *, SmallVector<Bound, 0>> mentions;
  std::vector<llvm::unique_function<void()>> undos;

  /// Stands for the present set of facts, so that the caches need no clearing.
  uint64_t state = 1, numStates = 1;
  Cache simplified, substituted;
  DenseMap<const Atom *, std::pair<uint64_t, Interval>> foundRanges;
  /// The suppositions that are open, and those that a query may still make.
  unsigned numSupposed = 0, fuel = 0;
  /// What all queries together may still suppose.
  uint64_t credit = 20000;
  unsigned depth = 0;
  bool isLearning = false;
  /// The leaves whose bounds are being sought.
  SmallVector<const Atom *> sought;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SYMBOLIC_FACTSET_H
