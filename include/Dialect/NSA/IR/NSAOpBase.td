//===- NSAOpBase.td - What all nsa operators share ---------*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSAOPBASE_TD
#define DIALECT_NSA_IR_NSAOPBASE_TD

include "Dialect/NSA/Shape/ShapeRule.td"

// As TensorOf<[F16, BF16, F32]>, without its search for the ShapedType
// interface, which shows in the time to verify a large module.
def NSA_FloatTensor : Type<And<[IsTensorTypePred, CPred<[{
    ::llvm::isa<::mlir::Float16Type, ::mlir::BFloat16Type, ::mlir::Float32Type>(
        ::llvm::cast<::mlir::TensorType>($_self).getElementType())}]>]>,
  TensorOf<[F16, BF16, F32]>.summary, "::mlir::TensorType">;
def NSA_IntegerList : TensorOf<[I32, I64]>;

// The traits below declare members that a back end's library defines, so that
// the dialect links none of them. Each back end finds its ops by the trait.
class NSA_BackEnd<string name, code members>
    : NativeOpTrait<name, [], members> {
  let cppNamespace = "::mlir::nsa";
}

// Without it, the CPU pipeline compiles the op's lowering to linalg.
def NSA_HasCPUKernel : NSA_BackEnd<"HasCPUKernel", [{
  ::llvm::SmallVector<::mlir::Value> buildCPUKernel(KernelBuilder &b,
                                                    KernelEvaluator &sizes);
}]>;

// Without it, every chip refuses the op.
def NSA_RunsOnAscend : NSA_BackEnd<"RunsOnAscend", [{
  static AscendSupport getAscendSupport();
  void lowerToAscend(HostCodeBuilder &host, Adaptor operands,
                     ::llvm::ArrayRef<DeviceResult> results);
}]>;

// Each element of the result follows from one element of each operand, so the
// op can fuse with any producer.
def NSA_Pointwise : NativeOpTrait<"Pointwise"> {
  let cppNamespace = "::mlir::nsa";
}

// An operator defines `applyShapeRule` and `lowerToLinalg`.
class NSA_Operator<string mnemonic, list<Trait> traits = []>
    : NSA_ShapeRuleOp<NSA_Dialect, mnemonic, traits> {
  let hasCanonicalizer = 1;

  let extraClassDeclaration = shapeRuleDeclarations # [{
    ::llvm::SmallVector<::mlir::Value> lowerToLinalg(TensorBuilder &b,
                                                     IRShapeEvaluator &sizes);
  }];

  let extraVerification = [{
    if (failed(verifyAttributeNames(*this)))
      return failure();
  }];

  let extraClassDefinition = shapeRuleDefinitions # [{
    void $cppClass::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
      populateCanonicalization(patterns, getOperationName());
    }
  }];
}

#endif // DIALECT_NSA_IR_NSAOPBASE_TD
