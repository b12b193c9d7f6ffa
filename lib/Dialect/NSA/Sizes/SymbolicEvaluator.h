//===- SymbolicEvaluator.h - Shape rules as formulas ------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SIZES_SYMBOLICEVALUATOR_H
#define LIB_DIALECT_NSA_SIZES_SYMBOLICEVALUATOR_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "Dialect/NSA/Symbolic/Term.h"

namespace mlir::nsa::sizes {

/// The formulas of one value. An integer or a condition has one. A tensor has
/// an identity, a rank and, if that is known, its sizes. Others have none.
struct ValueTerms : SmallVector<Term, 6> {
  using SmallVector::SmallVector;
  enum : uint8_t { kIdentity, kRank, kFirstSize };

  /// Tensors with one identity have the same elements. It is 0 for a tensor
  /// whose elements cannot bear on a size.
  Term getIdentity() const { return (*this)[kIdentity]; }
  Term getRank() const { return (*this)[kRank]; }
  ArrayRef<Term> getSizes() const {
    return ArrayRef<Term>(*this).drop_front(kFirstSize);
  }
  Term getSize(TermPool &pool, size_t dim) const;
};

struct Requirement {
  Term condition;
  /// Each `{}` stands for the next of `sizes`.
  std::string message;
  SmallVector<Term, 2> sizes;
  bool rulesOutOverflow;
};

/// Gives each size a term, and collects the requirements. It knows no facts, so
/// a rule takes the same path here as it does in a lowering.
class SymbolicEvaluator final : public ShapeEvaluator {
public:
  SymbolicEvaluator(TermPool &pool, ValueRange operands,
                    ArrayRef<ValueTerms> terms, std::optional<Chip> chip)
      : ShapeEvaluator(describeOperands(operands), chip, operands), pool(pool),
        terms(terms) {}

  Term getTerm(const Size &size);
  ArrayRef<Requirement> getRequirements() const { return requirements; }
  /// Whether the rule has added up a list of counts.
  bool sumsCounts() const { return hasSummed; }

private:
  Size readRank(unsigned operand) override;
  Size readSize(unsigned operand, int64_t dim) override;
  Size readIndex(unsigned operand) override;
  Size readEntry(unsigned operand, ArrayRef<Size> position) override;
  Size emit(Arithmetic kind, const Size &lhs, const Size &rhs) override;
  Condition emit(Comparison kind, const Size &lhs, const Size &rhs) override;
  Condition emit(Logic kind, Condition lhs, Condition rhs) override;
  Size emitSelect(Condition condition, const Size &ifTrue,
                  const Size &ifFalse) override;
  Shape emitLoop(const Size &count, ArrayRef<Size> state,
                 LoopStep step) override;
  Size emitSum(unsigned operand, function_ref<Size()> checkedSum) override;
  void emitCheck(Condition condition, const Twine &message,
                 ArrayRef<Size> sizes) override;

  Term getTerm(Condition condition);
  Term getVariable(int64_t number);

  TermPool &pool;
  ArrayRef<ValueTerms> terms;
  SmallVector<Requirement> requirements;
  int64_t loopDepth = 0;
  bool hasSummed = false;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SIZES_SYMBOLICEVALUATOR_H
