//===- AcrossLanes.h - Adding up the lanes of vectors -----------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_ACROSSLANES_H
#define LIB_TARGET_CPU_VECTORS_ACROSSLANES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nsa {

int64_t countLanes(Value vector);

/// `count` lanes of `vector`, from lane `first` on.
Value takeLanes(ImplicitLocOpBuilder &b, Value vector, int64_t first,
                int64_t count);

/// Adds the halves of a float vector until at most `width` lanes remain.
Value addHalves(ImplicitLocOpBuilder &b, Value vector, int64_t width);

/// The sum, maximum or the like of all lanes, whose number is a power of two.
Value combineLanes(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                   Value vector);
Value combineLanes(ImplicitLocOpBuilder &b, Value vector,
                   function_ref<Value(Value, Value)> combine);

/// The sum of the lanes of each f32 vector. All have one width, of 4 or more.
/// Up to four vectors share their shuffles and additions.
SmallVector<Value> addLanes(ImplicitLocOpBuilder &b, ValueRange vectors);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_ACROSSLANES_H
