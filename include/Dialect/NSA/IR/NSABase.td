//===- NSABase.td - The nsa dialect and its op interface ---*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSABASE_TD
#define DIALECT_NSA_IR_NSABASE_TD

include "mlir/IR/OpBase.td"

def NSA_Dialect : Dialect {
  let name = "nsa";
  let cppNamespace = "::mlir::nsa";
  let summary = "Operators of Huawei's CANN library, on tensors";
  let description = [{
    Native Sparse Attention, from compression to its three branches, their
    gradients and decoding; the GELU gradient, fill-diagonal and feeds-repeat.
    Operands may be static, dynamic, unranked or empty, and no op changes one. A
    declared result may be more or less specific than the inferred one, but never
    in conflict with it.
  }];
  // Reified sizes are built from these.
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    /// On a module: the chip that it is meant for.
    static constexpr ::llvm::StringLiteral kTargetAttrName = "nsa.target";
    /// On a specialised function: the name of the function it was copied from.
    static constexpr ::llvm::StringLiteral kOriginAttrName = "nsa.origin";
    /// On a function that serves differing callers and is not copied again.
    static constexpr ::llvm::StringLiteral kSharedAttrName = "nsa.shared";
    /// On a public function's argument: the caller lets CPU code overwrite it.
    static constexpr ::llvm::StringLiteral kDonatedAttrName = "nsa.donated";
    /// On a function's argument: a name or a formula for each of its sizes.
    static constexpr ::llvm::StringLiteral kSizesAttrName = "nsa.sizes";
    /// On a function: comparisons that the named sizes meet.
    static constexpr ::llvm::StringLiteral kAssumeAttrName = "nsa.assume";
    /// On a module: a lowering may drop the checks that it can prove.
    static constexpr ::llvm::StringLiteral kSolvedAttrName = "nsa.solved";
    /// On an op about to be lowered: the messages of the checks not to emit,
    /// or no value for all.
    static constexpr ::llvm::StringLiteral kProvenAttrName = "nsa.proven";
    /// On an op about to be lowered: for each size of its operands, the place
    /// of the first that equals it.
    static constexpr ::llvm::StringLiteral kEqualAttrName = "nsa.equal_sizes";

  private:
    void addBytecodeInterface();
  }];
}

def NSA_ShapeRuleOpInterface : OpInterface<"ShapeRuleOpInterface"> {
  let cppNamespace = "::mlir::nsa";
  let description = [{
    An op whose result shapes and requirements follow from one rule. An op of
    any dialect gets it, and MLIR's shape interfaces, from `NSA_ShapeRuleOp`.
  }];
  let methods = [
    InterfaceMethod<"Runs the op's shape rule on `evaluator`.",
      "void", "evaluateShapeRule",
      (ins "::mlir::nsa::ShapeEvaluator &":$evaluator), "",
      "ConcreteOp::applyShapeRule(evaluator, $_op.getProperties());">
  ];
}

def NSA_SimplifyOpInterface : OpInterface<"SimplifyOpInterface"> {
  let cppNamespace = "::mlir::nsa";
  let description = [{
    What `--canonicalize` knows about one operator, beyond the casts and empty
    results that it simplifies for all.
  }];
  let methods = [
    InterfaceMethod<[{
        The op's only result, of `type`, or null if that is not known. The op is
        proven to pass its checks, and the result is not empty.
      }],
      "::mlir::OpFoldResult", "foldProven",
      (ins "::mlir::nsa::ShapeEvaluator &":$evaluator,
           "::mlir::RankedTensorType":$type), "", "return nullptr;">,
    InterfaceMethod<"Rewrites the op, and drops no check that might fail.",
      "::llvm::LogicalResult", "simplify",
      (ins "::mlir::PatternRewriter &":$rewriter), "",
      "return ::mlir::failure();">
  ];
}

#endif // DIALECT_NSA_IR_NSABASE_TD
