//===- Term.h - Formulas of sizes -------------------------------*- C++ -*-===//
//
// A term is a polynomial over atoms, in a normal form. Affine expressions would
// not do: a reshape multiplies sizes, a broadcast chooses between them, and
// their 64-bit coefficients wrap.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SYMBOLIC_TERM_H
#define LIB_DIALECT_NSA_SYMBOLIC_TERM_H

#include "Dialect/NSA/Symbolic/Interval.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Allocator.h"

#include <array>

namespace mlir::nsa::sizes {

struct Polynomial;
/// Equal terms are one object. A condition is a term that is 0 or 1.
using Term = const Polynomial *;

/// What a polynomial cannot express.
struct Atom {
  enum Kind : uint8_t {
    /// A size of an argument of the function at which the analysis starts.
    Argument,

    // From here up to `Variable`, an atom depends on data.
    /// A number that has no formula.
    Unknown,
    /// (tensor, position...): an element.
    Entry,
    /// (tensor, dimension): a size of an unranked tensor.
    Dimension,
    /// (count, carried): the last value of a `Carried`.
    Total,
    /// (depth, initial, next): what a rule's loop carries into an iteration.
    Carried,
    /// (count, condition): a requirement of each iteration of a rule's loop.
    ForAll,
    /// (depth, number): the position of a rule's loop, or a part of its state.
    Variable,

    /// The divisor is positive wherever the term has a meaning.
    FloorDiv,
    Min,
    Max,
    /// (condition, if true, if false)
    Select,
    /// A product that is too large to multiply out.
    Product,
    /// Its operand as signed 64-bit arithmetic gives it.
    Wrapped,
    IsZero,
    /// Whether its operand is 0 or more.
    IsNatural,
    Or,
  };

  /// Whether it is a number in its own right, which a report would name.
  bool isLeaf() const { return kind <= Variable; }
  bool isCondition() const { return kind >= IsZero || kind == ForAll; }

  Kind kind;
  SmallVector<Term, 2> operands;
  /// Later atoms have higher numbers.
  unsigned number;
  /// Roughly the length of its formula.
  unsigned weight = 1;
  bool dependsOnData = false;
  /// Whether it is made of sizes alone, and not of just any integers.
  bool isOfSizes = true;
  /// What holds for it anywhere.
  Interval range;
  /// The polynomial that is just this atom.
  Term term = nullptr;
};

struct Monomial {
  Integer coefficient;
  /// In the order of their numbers.
  SmallVector<const Atom *, 2> factors;

  bool operator==(const Monomial &other) const {
    return coefficient == other.coefficient && factors == other.factors;
  }
};

struct Polynomial {
  bool isConstant() const { return monomials.empty(); }
  bool is(int64_t value) const { return isConstant() && constant == value; }
  /// Its value, if that is a constant of 64 bits.
  std::optional<int64_t> getValue() const;
  /// The atom that it consists of, or null.
  const Atom *getAtom() const;
  /// The atom that a condition asserts or denies, or null for a constant.
  const Atom *getSubject() const {
    return isConstant() ? nullptr : monomials.front().factors.front();
  }

  SmallVector<Monomial, 1> monomials;
  Integer constant;
  unsigned weight = 0;
  bool dependsOnData = false;
  bool isOfSizes = true;
};

/// A term as `factor * core + offset`, where all terms that differ only in
/// factor and offset have the same core.
struct ScaledTerm {
  Term core;
  Integer factor, offset;
};

/// Makes and owns terms. It applies only the identities that hold anywhere;
/// `FactSet` knows the others.
class TermPool {
public:
  Term get(const Integer &value) { return build({}, value); }
  Term get(int64_t value);
  Term get(const Monomial &monomial) { return build({monomial}, Integer(0)); }
  /// A new `Argument` or `Unknown`.
  Term create(Atom::Kind kind, const Interval &range);
  /// Any other atom, or what it folds to.
  Term apply(Atom::Kind kind, ArrayRef<Term> operands);

  Term add(Term lhs, Term rhs);
  Term add(Term lhs, int64_t rhs) { return add(lhs, get(rhs)); }
  Term sub(Term lhs, Term rhs);
  Term scale(Term term, const Integer &factor);
  Term mul(Term lhs, Term rhs);
  Term floorDiv(Term lhs, Term rhs);
  Term mod(Term lhs, Term rhs) {
    return sub(lhs, mul(rhs, floorDiv(lhs, rhs)));
  }
  /// Rounds towards zero.
  Term truncDiv(Term lhs, Term rhs);
  Term min(Term lhs, Term rhs) { return apply(Atom::Min, {lhs, rhs}); }
  Term max(Term lhs, Term rhs) { return apply(Atom::Max, {lhs, rhs}); }
  Term select(Term condition, Term ifTrue, Term ifFalse);

  Term equal(Term lhs, Term rhs) { return isZero(sub(lhs, rhs)); }
  Term atMost(Term lhs, Term rhs) { return isNatural(sub(rhs, lhs)); }
  Term less(Term lhs, Term rhs) { return atMost(add(lhs, 1), rhs); }
  Term isZero(Term term);
  Term isNatural(Term term);
  Term isWithin(Term term, const Interval &range);
  Term negate(Term condition) { return sub(get(1), condition); }
  Term either(ArrayRef<Term> conditions);
  Term both(Term lhs, Term rhs) {
    return negate(either({negate(lhs), negate(rhs)}));
  }

  /// `term` is no constant.
  ScaledTerm split(Term term);
  /// `monomial / divisor`, if `divisor` is one monomial that divides it.
  Term divideExactly(const Monomial &monomial, Term divisor);
  /// `term` with `replace(atom)` for each atom that it is made of directly.
  Term mapAtoms(Term term, function_ref<Term(const Atom *)> replace);
  /// `term` with other terms for atoms at any depth. It adds to `replacements`.
  Term replace(Term term, DenseMap<const Atom *, Term> &replacements);

private:
  Term build(SmallVector<Monomial, 4> monomials, const Integer &constant);
  Term intern(Atom::Kind kind, ArrayRef<Term> operands);
  Atom *addAtom(Atom::Kind kind, ArrayRef<Term> operands,
                const Interval &range = {});

  llvm::SpecificBumpPtrAllocator<Atom> atomMemory;
  llvm::SpecificBumpPtrAllocator<Polynomial> polynomialMemory;
  /// Each by its hash.
  DenseMap<unsigned, SmallVector<const Atom *, 1>> atoms;
  DenseMap<unsigned, SmallVector<Term, 1>> polynomials;
  /// By their value modulo a prime, since many sizes are powers of two.
  std::array<Term, 61> recentConstants = {};
  unsigned numAtoms = 0;
};

/// The atoms of `term`, each once, and those inside the ones that `enters`.
SmallVector<const Atom *>
collectAtoms(Term term, function_ref<bool(const Atom *)> enters = nullptr);

/// The leaves that the formula of `term` names.
SmallVector<const Atom *> collectLeaves(Term term);

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SYMBOLIC_TERM_H
