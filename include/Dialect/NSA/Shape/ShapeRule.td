//===- ShapeRule.td - An op with one shape rule ------------*- tablegen -*-===//

#ifndef DIALECT_NSA_SHAPE_SHAPERULE_TD
#define DIALECT_NSA_SHAPE_SHAPERULE_TD

include "Dialect/NSA/IR/NSABase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ValueBoundsOpInterface.td"

// An op on tensors, of any dialect, that defines
//
//   void MyOp::applyShapeRule(mlir::nsa::ShapeEvaluator &, const Properties &);
//
// Its verifier, its inferred and reified shapes, its value bounds, its symbolic
// sizes and its run-time checks all follow from that. To add members of your
// own, append them to `shapeRuleDeclarations` and `shapeRuleDefinitions`.
class NSA_ShapeRuleOp<Dialect dialect, string mnemonic, list<Trait> traits = []>
    : Op<dialect, mnemonic, traits # [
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
  // Statements that the verifier runs before the rule.
  code extraVerification = "";

  code shapeRuleDeclarations = [{
    static void applyShapeRule(::mlir::nsa::ShapeEvaluator &evaluator,
                               const Properties &properties);
    static bool isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                        ::mlir::TypeRange rhs);
    static ::mlir::OperationName::VerifyRegionInvariantsFn
    getVerifyRegionInvariantsFn();
  }];

  code shapeRuleDefinitions = [{
    ::llvm::LogicalResult $cppClass::verify() {
  }] # extraVerification # [{
      return ::mlir::nsa::detail::verifyShapeRule(*this);
    }

    ::mlir::OperationName::VerifyRegionInvariantsFn
    $cppClass::getVerifyRegionInvariantsFn() {
      return [](::mlir::Operation *op) {
        return ::mlir::nsa::detail::verifyRegionsWithoutInference(
            ::llvm::cast<$cppClass>(op));
      };
    }

    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      using namespace ::mlir::nsa::detail;
      return inferTypes(BoundRule<$cppClass>(attributes, properties), location,
                        operands, types);
    }

    ::llvm::LogicalResult $cppClass::refineReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      using namespace ::mlir::nsa::detail;
      return refineTypes(BoundRule<$cppClass>(attributes, properties), location,
                         operands, types);
    }

    bool $cppClass::isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                            ::mlir::TypeRange rhs) {
      return ::mlir::nsa::detail::areCompatible(lhs, rhs);
    }

    ::llvm::LogicalResult $cppClass::inferReturnTypeComponents(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> location,
        ::mlir::ValueShapeRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::ShapedTypeComponents> &components) {
      using namespace ::mlir::nsa::detail;
      return inferComponents(BoundRule<$cppClass>(attributes, properties),
                             location, operands, components);
    }

    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        ::mlir::OpBuilder &builder,
        ::mlir::ReifiedRankedShapedTypeDims &shapes) {
      return ::mlir::nsa::detail::reifyShapes(*this, builder, shapes);
    }

    void $cppClass::populateBoundsForShapedValueDim(
        ::mlir::Value value, int64_t dim,
        ::mlir::ValueBoundsConstraintSet &constraints) {
      ::mlir::nsa::detail::populateBounds(
          *this, ::llvm::cast<::mlir::OpResult>(value), dim, constraints);
    }

    ::mlir::Speculation::Speculatability $cppClass::getSpeculatability() {
      return ::mlir::nsa::detail::isProvenValid(*this)
                 ? ::mlir::Speculation::Speculatable
                 : ::mlir::Speculation::NotSpeculatable;
    }
  }];

  let hasVerifier = 1;
  let extraClassDeclaration = shapeRuleDeclarations;
  let extraClassDefinition = shapeRuleDefinitions;
}

#endif // DIALECT_NSA_SHAPE_SHAPERULE_TD
