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

// An operator supplies `applyShapeRule`; its verifier and every shape
// interface follow from that.
class NSA_Operator<string mnemonic> : Op<NSA_Dialect, mnemonic, [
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

    /// After `verify`, InferTypeOpInterface's verifier would only run the rule
    /// a second time.
    static ::mlir::OperationName::VerifyRegionInvariantsFn
    getVerifyRegionInvariantsFn() {
      return [](::mlir::Operation *) { return ::mlir::success(); };
    }
  }];

  let extraClassDefinition = [{
    LogicalResult $cppClass::verify() { return verifyOperator(*this); }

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
