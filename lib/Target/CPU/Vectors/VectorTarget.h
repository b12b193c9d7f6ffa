//===- VectorTarget.h - What the vectoriser knows about a CPU ---*- C++ -*-===//

#ifndef LIB_TARGET_CPU_VECTORS_VECTORTARGET_H
#define LIB_TARGET_CPU_VECTORS_VECTORTARGET_H

#include "mlir/IR/Location.h"

namespace mlir::nsa {

struct VectorTarget {
  /// `cpu` is LLVM's name, or empty for the host. Other CPUs than x86-64 get
  /// the 128-bit vectors that all of them have.
  static FailureOr<VectorTarget> find(StringRef cpu, bool isPortable,
                                      Location loc);

  unsigned registerBits = 128;
  /// Whether it has stores that bypass the cache.
  bool canStream = false;
  /// Whether the code may use AVX512-BF16.
  bool convertsBFloat16 = false;
  /// Whether its products of bf16 pairs also beat FMAs, as they do on AMD's
  /// CPUs alone.
  bool multipliesBFloat16 = false;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_VECTORS_VECTORTARGET_H
