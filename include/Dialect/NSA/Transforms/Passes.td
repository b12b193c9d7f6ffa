//===- Passes.td - Passes that sharpen types ---------------*- tablegen -*-===//

#ifndef DIALECT_NSA_TRANSFORMS_PASSES_TD
#define DIALECT_NSA_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def RefineArgumentsPass : Pass<"nsa-refine-arguments", "::mlir::ModuleOp"> {
  let summary = "Sharpen a function's argument types";
  let description = [{
    Adds what `types` says to what the function declares: a size that either
    one knows is known afterwards, and a conflict is an error. The body reads
    each argument through a cast to its old type, which `--nsa-infer-shapes`
    removes, and each call of the function gets a cast to the new type.

    With `types=tensor<4x8xf32>`:

    ```mlir
    func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
      return %x : tensor<*xf32>
    }
    ```

    becomes

    ```mlir
    func.func @main(%x: tensor<4x8xf32>) -> tensor<*xf32> {
      %cast = tensor.cast %x : tensor<4x8xf32> to tensor<*xf32>
      return %cast : tensor<*xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
  let options = [
    Option<"function", "function", "std::string", "",
      "The function to sharpen (default: main, or the only public one)">,
    Option<"types", "types", "std::string", "",
      "One type for each argument, separated by commas">
  ];
}

def InferShapesPass : Pass<"nsa-infer-shapes", "::mlir::ModuleOp"> {
  let summary = "Sharpen tensor types through the whole module";
  let description = [{
    Carries ranks, sizes and constant integer lists forwards through ops,
    branches, loops and calls, and gives each tensor the sharpest type that
    holds on every path. A private function is copied for callers that differ.
    A user that needs the old type gets a cast back to it.

    Two facts that cannot both hold are an error, which leaves the module as it
    was. In code that may never run they are a warning.

    ```mlir
    func.func @main(%dy: tensor<1x8xf32>, %x: tensor<4x8xf32>) -> tensor<*xf32> {
      %dx = nsa.gelu_grad_v2 %dy, %x
          : (tensor<1x8xf32>, tensor<4x8xf32>) -> tensor<*xf32>
      return %dx : tensor<*xf32>
    }
    ```

    becomes

    ```mlir
    func.func @main(%dy: tensor<1x8xf32>, %x: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %dx = nsa.gelu_grad_v2 %dy, %x
          : (tensor<1x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
      return %dx : tensor<4x8xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::nsa::NSADialect"];
  let options = [
    Option<"keepSignatures", "keep-signatures", "bool", "false",
      "Leave the result types of public functions as they are">,
    Option<"maxSpecializations", "max-specializations", "unsigned", "16",
      "The most specialised copies of one function; further callers share a "
      "general one">
  ];
}

def SolveSizesPass : Pass<"nsa-solve-sizes", "::mlir::ModuleOp"> {
  let summary = "Infer shapes, and relate the sizes that stay unknown";
  let description = [{
    Runs `--nsa-infer-shapes`, and then gives each dynamic size a formula. What
    an op requires flows backwards, as far as the op is sure to run: types
    become sharper, and a `tensor.dim` or `arith.cmpi` that is proven becomes a
    constant. An `nsa.expect_sizes` keeps each fact checked that a change relied
    on. Uses that contradict each other, or an assumption, are an error.

    If some run-time check is proven, the module is marked `nsa.solved`, and
    `--convert-nsa-to-linalg` leaves such checks out.

    ```mlir
    func.func @main(%x: tensor<?x4x64xf32>, %w: tensor<*xf32>) -> tensor<*xf32> {
      %y = nsa.compress %x, %w block_size(32) stride(16)
          : (tensor<?x4x64xf32>, tensor<*xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }
    ```

    gets the signature
    `(tensor<?x4x64xf32>, tensor<32x4xf32>) -> tensor<?x4x64xf32>`.
  }];
  let dependentDialects = ["::mlir::nsa::NSADialect"];
  let options = [
    Option<"keepSignatures", "keep-signatures", "bool", "false",
      "Leave the argument and result types of public functions as they are">,
    Option<"maxSpecializations", "max-specializations", "unsigned", "16",
      "The most specialised copies of one function; further callers share a "
      "general one">
  ];
}

def ExpandDeclarationsPass
    : Pass<"nsa-expand-declarations", "::mlir::ModuleOp"> {
  let summary = "Turn nsa.sizes and nsa.assume into ops";
  let description = [{
    Replaces each function's `nsa.sizes` and `nsa.assume` by an
    `nsa.expect_sizes` on entry, and by casts to the ranks and constant sizes
    that they give. Both pipelines run it before `--nsa-infer-shapes`.
  }];
  let dependentDialects = ["::mlir::nsa::NSADialect"];
}

def EmitChecksPass : Pass<"nsa-emit-checks", "::mlir::ModuleOp"> {
  let summary = "Check before each op what the code before it has not proven";
  let description = [{
    For each op with a shape rule, a host's op too, emits an `nsa.check` for
    each requirement that does not follow from earlier ones. The op is marked
    `nsa.proven` and `nsa.equal_sizes`, so that its lowering emits no check and
    no needless broadcast. A proven `arith.cmpi` becomes a constant.

    The marks hold only for the operands that the op has now: run this pass just
    before the lowering.
  }];
  let dependentDialects = ["::mlir::nsa::NSADialect"];
  let options = [
    Option<"inLowerings", "in-lowerings", "bool", "false",
      "Only mark what is proven, for a lowering that checks each op in order">
  ];
}

def SetTargetPass : Pass<"nsa-set-target", "::mlir::ModuleOp"> {
  let summary = "Record the Ascend chip that the module is meant for";
  let description = [{
    Sets the module's `nsa.target` attribute to the chip's short name:
    `ascend910b`, `ascend910_93`, `ascend950` or `ascend310p`. `soc` is one of
    these in any letter case, or a full name such as `Ascend910B3`. The chip
    decides how `nsa.gelu_grad_v2` broadcasts.

    With `soc=Ascend910B3`, `module {}` becomes

    ```mlir
    module attributes {nsa.target = "ascend910b"} {}
    ```
  }];
  let dependentDialects = ["::mlir::nsa::NSADialect"];
  let options = [
    Option<"soc", "soc", "std::string", "", "The chip's short or full name">
  ];
}

#endif // DIALECT_NSA_TRANSFORMS_PASSES_TD
