//===- VectorTarget.h - What the vectoriser knows about a CPU ---*- C++ -*-===//

#ifndef LIB_CPU_VECTORS_VECTORTARGET_H
#define LIB_CPU_VECTORS_VECTORTARGET_H

namespace mlir::nsa {

struct VectorTarget {
  unsigned registerBits = 128;
  /// Whether it has stores that bypass the cache.
  bool canStream = false;
  /// Whether the code may use AVX512-BF16.
  bool convertsBFloat16 = false;
};

} // namespace mlir::nsa

#endif // LIB_CPU_VECTORS_VECTORTARGET_H
