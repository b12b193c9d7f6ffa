//===- NSAOpBase.td - What all nsa operators share ---------*- tablegen -*-===//

#ifndef DIALECT_NSA_IR_NSAOPBASE_TD
#define DIALECT_NSA_IR_NSAOPBASE_TD

include "Dialect/NSA/IR/NSABase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ValueBoundsOpInterface.td"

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

// An operator defines `applyShapeRule`, from which its verifier and every shape
// interface follow, and `lowerToLinalg`.
class NSA_Operator<string mnemonic, list<Trait> traits = []>
    : Op<NSA_Dialect, mnemonic, traits # [
    NSA_ShapeRuleOpInterface,
    NoMemoryEffect,
    DeclareOpInterfaceMethods<ConditionallySpeculatable>,
    DeclareOpInterfaceMethods<InferTypeOpInterface,
      ["refineReturnTypes"]>,
    DeclareOpInterfaceMethods<InferShapedTypeOpInterface,
      ["inferReturnTypeComponents"]>,
    DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
      ["reifyResultShapes"]>,
    DeclareOpInterfaceMethods<ValueBoundsOpInterface,
      ["populateBoundsForShapedValueDim"]>]> {
  let hasVerifier = 1;
  let hasCanonicalizer = 1;

  let extraClassDeclaration = [{
    static bool isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                        ::mlir::TypeRange rhs);
    static void applyShapeRule(ShapeEvaluator &evaluator,
                               const Properties &properties);
    ::llvm::SmallVector<::mlir::Value> lowerToLinalg(TensorBuilder &b,
                                                     IRShapeEvaluator &sizes);
    static ::mlir::OperationName::VerifyRegionInvariantsFn
    getVerifyRegionInvariantsFn();
  }];

  let extraClassDefinition = [{
    LogicalResult $cppClass::verify() { return verifyOperator(*this); }

    OperationName::VerifyRegionInvariantsFn
    $cppClass::getVerifyRegionInvariantsFn() {
      return [](Operation *op) {
        return verifyRegionsWithoutInference(cast<$cppClass>(op));
      };
    }

    LogicalResult $cppClass::inferReturnTypes(
        MLIRContext *, std::optional<Location> location, ValueRange operands,
        DictionaryAttr attributes, OpaqueProperties properties, RegionRange,
        SmallVectorImpl<Type> &types) {
      return inferTypes(BoundRule<$cppClass>(attributes, properties), location,
                        operands, types);
    }

    LogicalResult $cppClass::refineReturnTypes(
        MLIRContext *, std::optional<Location> location, ValueRange operands,
        DictionaryAttr attributes, OpaqueProperties properties, RegionRange,
        SmallVectorImpl<Type> &types) {
      return refineTypes(BoundRule<$cppClass>(attributes, properties), location,
                         operands, types);
    }

    bool $cppClass::isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
      return areCompatible(lhs, rhs);
    }

    LogicalResult $cppClass::inferReturnTypeComponents(
        MLIRContext *, std::optional<Location> location,
        ValueShapeRange operands, DictionaryAttr attributes,
        OpaqueProperties properties, RegionRange,
        SmallVectorImpl<ShapedTypeComponents> &components) {
      return inferComponents(BoundRule<$cppClass>(attributes, properties),
                             location, operands, components);
    }

    LogicalResult $cppClass::reifyResultShapes(
        OpBuilder &builder, ReifiedRankedShapedTypeDims &shapes) {
      return reifyShapes(*this, builder, shapes);
    }

    void $cppClass::populateBoundsForShapedValueDim(
        Value value, int64_t dim, ValueBoundsConstraintSet &constraints) {
      populateBounds(*this, cast<OpResult>(value), dim, constraints);
    }

    Speculation::Speculatability $cppClass::getSpeculatability() {
      return isProvenValid(*this) ? Speculation::Speculatable
                                  : Speculation::NotSpeculatable;
    }

    void $cppClass::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
      populateCanonicalization(patterns, getOperationName());
    }
  }];
}

#endif // DIALECT_NSA_IR_NSAOPBASE_TD
