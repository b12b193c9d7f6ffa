//===- Proofs.h - What the code before each op proves -----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SIZES_PROOFS_H
#define LIB_DIALECT_NSA_SIZES_PROOFS_H

#include "Dialect/NSA/Sizes/SizeAnalysis.h"
#include "Dialect/NSA/Sizes/Unanimous.h"
#include "Dialect/NSA/Transforms/EmitChecks.h"

namespace mlir::nsa::sizes {

/// It uses facts only forwards, so that each fault still gets the message of
/// the op that first meets it.
class Proofs final : public SizeAnalysis {
public:
  Proofs(ModuleOp module, Checker checker)
      : SizeAnalysis(module, Overflow::Exact), checker(checker) {}

  struct OpProofs {
    /// Whether each requirement is proven, by its message.
    Unanimous<StringAttr, bool> requirements;
    /// Whether later ops rely on its checks.
    bool isReliedOn = false;
  };

  /// For each op whose rule has run, in the order of their first visits.
  llvm::MapVector<Operation *, OpProofs> ops;
  /// The `nsa.equal_sizes` of ops that broadcast.
  Unanimous<Operation *, SmallVector<int32_t>> equalSizes;
  /// For a ragged result, an earlier one with as many rows.
  Unanimous<Operation *, Value> sameRows;
  Unanimous<Operation *, std::optional<int64_t>> comparisons;

private:
  bool isChecked(Operation *op, const SymbolicEvaluator *evaluator) override;
  void sawRule(Operation *op, const SymbolicEvaluator &evaluator) override;
  void sawRequirement(Operation *op, const Requirement &requirement,
                      bool isProven) override;
  void leaveOp(Operation *op) override;

  Checker checker;
  /// The op that has just run its rule, if its first result is ragged.
  Operation *ragged = nullptr;
  DenseMap<std::pair<Term, Block *>, Value> firstWithRows;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SIZES_PROOFS_H
