//===- Sums.h - Accurate sums at the speed of f32 ---------------*- C++ -*-===//
//
// An f32 sum of up to 64 products is within 2^-18 of the sum of their
// magnitudes. So runs of that length are added in f32, and only their totals in
// f64. The runs follow from the loop's bounds alone.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_CPU_VECTORS_SUMS_H
#define LIB_CPU_VECTORS_SUMS_H

#include "CPU/Vectors/Lanes.h"

namespace mlir::nsa {

/// A loop from 0 each of whose results is an f64 `total + extf(term)`, with
/// flags that allow adding the terms in another order and in f32.
class Sums {
public:
  static std::optional<Sums> match(scf::ForOp loop);

  /// Whether consecutive terms read consecutive elements.
  bool isContiguous() const { return lanes.has_value(); }

  /// Replaces the loop, by vector code if it is contiguous.
  void rewrite(unsigned registerBits);

private:
  using Values = SmallVector<Value>;

  explicit Sums(scf::ForOp loop) : loop(loop), b(loop) {}

  Value add(Value lhs, Value rhs);
  Values add(ValueRange lhs, ValueRange rhs);
  Values getZeros(Type type);
  Values buildLoop(Value begin, Value end, int64_t step, ValueRange sums,
                   function_ref<Values(Value)> buildTerms);
  Values buildScalarTerms(Value index);
  Values addScalars(Values sums, Value begin, Value end);
  Value narrow(Value vector, int64_t width);
  Values addVectors(ArrayRef<int64_t> widths, Value begin, Value length);

  scf::ForOp loop;
  IndexBuilder b;
  Values terms;
  /// The ops that compute the terms.
  SmallVector<Operation *> ops;
  std::optional<Lanes> lanes;
};

} // namespace mlir::nsa

#endif // LIB_CPU_VECTORS_SUMS_H
