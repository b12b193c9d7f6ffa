//===- InferShapes.cpp - Sharpening types through a module ----------------===//

#include "Dialect/NSA/Analysis/Contradictions.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "Dialect/NSA/Transforms/Rewrite.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct InferShapesPass final : nsa::impl::InferShapesPassBase<InferShapesPass> {
  using Base::Base;

  void runOnOperation() override {
    inference::Program program(getOperation(), keepSignatures);
    inference::Solver solver(program, maxSpecializations);
    solver.solve();
    if (failed(inference::reportContradictions(solver)))
      return signalPassFailure();
    solver.solveDeadCode();
    inference::rewrite(solver);
  }
};
} // namespace
