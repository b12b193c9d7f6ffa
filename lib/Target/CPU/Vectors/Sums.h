//===- Sums.h - Accurate sums at the speed of f32 ---------------*- C++ -*-===//
//
// An f32 sum of up to 64 products is within 2^-18 of the sum of their
// magnitudes. So runs of that length are added in f32, and only their totals in
// f64. The runs follow from the loop's bounds alone.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_VECTORS_SUMS_H
#define LIB_TARGET_CPU_VECTORS_SUMS_H

#include "Target/CPU/Vectors/Lanes.h"
#include "Target/CPU/Vectors/Stream.h"

namespace mlir::nsa {

/// A loop from 0 each of whose results is an `nsa_cpu.accumulate`. It may also
/// have one store.
class Sums {
public:
  static std::optional<Sums> match(scf::ForOp loop, const VectorTarget &target,
                                   AliasAnalysis &aliases);

  /// Whether consecutive terms read consecutive elements.
  bool isContiguous() const { return lanes.has_value(); }

  /// Replaces the loop, by vector code if it is contiguous.
  void rewrite();

private:
  Sums(scf::ForOp loop, const VectorTarget &target)
      : loop(loop), target(target), b(loop) {}

  Value add(Value lhs, Value rhs);
  Values add(ValueRange lhs, ValueRange rhs);
  Values getZeros(Type type);
  Values buildLoop(Value begin, Value end, int64_t step, ValueRange sums,
                   function_ref<Values(Value)> buildTerms);
  Values buildScalarTerms(Value index);
  Values addScalars(const Values &sums, Value begin, Value end);
  Values addVectors(Value &position, Value end, int64_t widest,
                    int64_t narrowest,
                    llvm::MaybeAlign streamAlignment = std::nullopt);
  Values addOverlapping(const Values &sums, Value position, Value end,
                        int64_t width);
  Values sumContiguous(Value begin, Value end);
  Values sumStreamed(const Stream &stream);
  Values addOnlyRun(const Values &run);
  Values addRuns(int64_t runLength);

  scf::ForOp loop;
  VectorTarget target;
  CodeBuilder b;
  Values terms;
  /// The ops that compute the terms.
  SmallVector<Operation *> ops;
  std::optional<Lanes> lanes;
  /// The lanes of a sum. Each step adds two terms to each.
  int64_t sumLanes = 1;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_SUMS_H
