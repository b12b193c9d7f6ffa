//===- PeakMemory.h - The most bytes that are live at once ------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SIZES_PEAKMEMORY_H
#define LIB_DIALECT_NSA_SIZES_PEAKMEMORY_H

#include "Dialect/NSA/Sizes/SizeAnalysis.h"

namespace mlir::nsa::sizes {

/// Sums the live tensors at each op, in formulas. A cast is no new tensor. A
/// call or a region adds its own peak to what is live around it.
class PeakMemory : public SizeAnalysis {
public:
  using SizeAnalysis::SizeAnalysis;

protected:
  void leaveOp(Operation *op) override;
  void leaveBlock(Block &block) override;

  /// What is live while `op` runs.
  struct Candidate {
    Term bytes;
    Operation *op;
  };
  /// The greatest of them is the peak. There are none if that is unknown.
  using Candidates = SmallVector<Candidate, 2>;
  /// For a function that is about to be left.
  Candidates takePeak(Operation *function);

private:
  Term countBytes(Value value);
  void offer(Candidates &candidates, Candidate offered);
  /// The peak of the blocks of `op`, which have just been visited.
  Candidates takeInnerPeak(Operation *op);

  DenseMap<Block *, Candidates> blockPeaks;
  DenseMap<Operation *, Candidates> innerPeaks;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SIZES_PEAKMEMORY_H
