//===- LinearSystem.h - The facts near a term, as inequalities --*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SYMBOLIC_LINEARSYSTEM_H
#define LIB_DIALECT_NSA_SYMBOLIC_LINEARSYSTEM_H

#include "Dialect/NSA/Symbolic/FactSet.h"
#include "mlir/Analysis/Presburger/IntegerRelation.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nsa::sizes {

/// Has a variable for each product of atoms. It leaves out all but the nearest
/// few facts, so its solutions include the true ones.
class LinearSystem {
public:
  /// Gathers around a term, or around the terms that a condition compares.
  LinearSystem(FactSet &facts, Term start);

  bool isEmpty() const;
  /// An upper bound of `start`.
  std::optional<Integer> findMaximum() const;

private:
  /// Whether there was room for the variables of `term`.
  bool addVariables(Term term);
  /// Adds that `term` lies in `range`.
  void constrain(Term term, Interval range);
  void define(const Atom *atom);
  SmallVector<Integer> getCoefficients(Term term) const;
  presburger::IntegerPolyhedron build() const;

  FactSet &facts;
  TermPool &pool;
  Term start;
  llvm::SmallSetVector<Term, 16> variables;
  llvm::SmallMapVector<Term, Interval, 16> ranges;
  /// The limits of 64 bits rarely matter, and make the arithmetic slow.
  bool wantsLargeNumbers = false;
  bool divides = false;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SYMBOLIC_LINEARSYSTEM_H
