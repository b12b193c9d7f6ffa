//===- Passes.td - From nsa to upstream dialects -----------*- tablegen -*-===//

#ifndef DIALECT_NSA_CONVERSION_PASSES_TD
#define DIALECT_NSA_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertNSAToLinalgPass : Pass<"convert-nsa-to-linalg"> {
  let summary = "Lower nsa ops to linalg on tensors";
  let description = [{
    Replaces each op by its run-time checks, as `cf.assert`, and by structured
    ops that upstream passes can tile, fuse, bufferize and run. The output has
    only the linalg, tensor, arith, math, scf and cf dialects. A check that is
    known to hold is left out, and so is a gradient that nobody uses. After
    `--nsa-solve-sizes`, so is a check that the ops before it prove. A function's
    `nsa.sizes` and `nsa.assume` become checks on entry.

    Every operand must be ranked: run `--nsa-infer-shapes` first.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect",
    "::mlir::nsa::NSADialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let options = [
    Option<"runtimeChecks", "runtime-checks", "bool", "true",
      "Check sizes and counts at run time">,
    Option<"keepCheckOps", "keep-check-ops", "bool", "false",
      "Check with nsa.check, which reports values, rather than cf.assert">
  ];
}

#endif // DIALECT_NSA_CONVERSION_PASSES_TD
