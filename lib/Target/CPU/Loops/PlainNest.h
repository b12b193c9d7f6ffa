//===- PlainNest.h - Parallel loops that count up from 0 --------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LOOPS_PLAINNEST_H
#define LIB_TARGET_CPU_LOOPS_PLAINNEST_H

#include "Dialect/NSA/Utils/CodeBuilder.h"

namespace mlir::nsa {

/// Whether each dimension of `loop` counts up from 0 and nothing is reduced,
/// as in the loops that linalg gives.
inline bool isPlainNest(scf::ParallelOp loop) {
  return loop.getNumResults() == 0 &&
         llvm::all_of(loop.getLowerBound(),
                      [](Value v) { return matchPattern(v, m_Zero()); }) &&
         llvm::all_of(loop.getStep(),
                      [](Value v) { return matchPattern(v, m_One()); });
}

/// An empty plain nest with the given extents.
inline scf::ParallelOp createPlainNest(CodeBuilder &b, ValueRange extents) {
  Values zeros(extents.size(), b.index(0)), ones(extents.size(), b.index(1));
  return scf::ParallelOp::create(b, zeros, extents, ones);
}

/// A plain nest around what `body` builds.
inline void buildPlainNest(CodeBuilder &b, ValueRange extents,
                           function_ref<void(ValueRange indices)> body) {
  if (extents.empty())
    return body({});
  scf::ParallelOp nest = createPlainNest(b, extents);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(nest.getBody());
  body(nest.getInductionVars());
}

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LOOPS_PLAINNEST_H
