//===- Passes.td - Passes of the Ascend target -------------*- tablegen -*-===//

#ifndef DIALECT_ASCEND_CONVERSION_PASSES_TD
#define DIALECT_ASCEND_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ValidateTargetPass : Pass<"nsa-validate-target", "::mlir::ModuleOp"> {
  let summary = "Report every op that the recorded chip cannot run";
  let description = [{
    Holds each nsa operator against the limits of the chip that
    `--nsa-set-target` recorded. What CANN would refuse or compute wrongly is an
    error, and a limit that it only documents is a warning. The pass changes
    nothing: for a dynamic size, the conversion makes the error a run-time check.

    ```
    error: 'nsa.compress' op on ascend910b, expected 'stride' to be a multiple
    of 16, but found 8; no chip can run it as it is
    ```
  }];
}

def ConvertNSAToAscendPass : Pass<"convert-nsa-to-ascend", "::mlir::ModuleOp"> {
  let summary = "Lower nsa operators and tensors to the ascend dialect";
  let description = [{
    Turns tensors into device tensors, gives each function a stream, and turns
    each operator into its run-time checks, allocations and aclnn launches.
    Arithmetic on tensors, as linalg, arith, math or TOSA ops, becomes launches
    too. Operands must be ranked. An op that has no Ascend form is an error.

    ```mlir
    %dx = nsa.gelu_grad_v2 %dy, %x : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    ```

    becomes

    ```mlir
    %dx = ascend.alloc %stream : !ascend.tensor<8xf32>
    ascend.aclnn.gelu_backward_v2(%stream, %dy, %x, %dx) : ...
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::ascend::AscendDialect",
    "::mlir::math::MathDialect",
    "::mlir::nsa::NSADialect",
    "::mlir::scf::SCFDialect"
  ];
  let options = [
    Option<"customFeedsRepeat", "custom-feeds-repeat", "bool", "false",
           "Call aclnnFeedsRepeat, which needs a custom operator package">
  ];
}

#endif // DIALECT_ASCEND_CONVERSION_PASSES_TD
