//===- ShapeRule.h - MLIR's interfaces from one rule ------------*- C++ -*-===//
//
// What the methods in ShapeRule.td forward to. Include this before an op's
// generated definitions, and call none of it yourself.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_SHAPE_SHAPERULE_H
#define DIALECT_NSA_SHAPE_SHAPERULE_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa::detail {

/// The shape rule of an op that may not exist yet.
class ShapeRule {
public:
  virtual ~ShapeRule() = default;
  virtual StringRef getOpName() const = 0;
  virtual void apply(ShapeEvaluator &evaluator) const = 0;
};

/// The rule of `OpT` with its attributes, which callers of the static interface
/// methods pass as properties, as a dictionary, or as both.
template <typename OpT>
class BoundRule final : public ShapeRule {
public:
  BoundRule(DictionaryAttr attributes, OpaqueProperties given) {
    if constexpr (OpT::hasProperties()) {
      if (given)
        properties = *given.as<typename OpT::Properties *>();
      if (attributes)
        for (NamedAttribute attr : attributes)
          OpT::setInherentAttr(properties, attr.getName(), attr.getValue());
    }
  }

  StringRef getOpName() const override { return OpT::getOperationName(); }
  void apply(ShapeEvaluator &evaluator) const override {
    OpT::applyShapeRule(evaluator, properties);
  }

private:
  typename OpT::Properties properties;
};

/// Runs the rule of `op` on its types and attributes, and reports a fault.
LogicalResult verifyShapeRule(ShapeRuleOpInterface op);

/// The last stage of MLIR's verifier, less InferTypeOpInterface's part of it,
/// which would only run the rule a second time.
template <typename OpT, template <typename> class... Traits>
LogicalResult verifyRegionsWithoutInference(Op<OpT, Traits...> op) {
  return success(
      ((std::is_same_v<Traits<OpT>, InferTypeOpInterface::Trait<OpT>> ||
        succeeded(op_definition_impl::verifyRegionTrait<Traits<OpT>>(op))) &&
       ...) &&
      succeeded(cast<OpT>(op.getOperation()).verifyRegions()));
}

/// Whether `op` is known to pass all its run-time checks.
bool isProvenValid(ShapeRuleOpInterface op);

bool areCompatible(TypeRange lhs, TypeRange rhs);

LogicalResult inferTypes(const ShapeRule &rule,
                         std::optional<Location> location, ValueRange operands,
                         SmallVectorImpl<Type> &types);

/// Unlike `inferTypes`, reads no constants: callers use it to verify, and
/// folding must not turn valid IR invalid.
LogicalResult refineTypes(const ShapeRule &rule,
                          std::optional<Location> location, ValueRange operands,
                          SmallVectorImpl<Type> &types);

LogicalResult
inferComponents(const ShapeRule &rule, std::optional<Location> location,
                ValueShapeRange operands,
                SmallVectorImpl<ShapedTypeComponents> &components);

LogicalResult reifyShapes(ShapeRuleOpInterface op, OpBuilder &builder,
                          ReifiedRankedShapedTypeDims &shapes);

void populateBounds(ShapeRuleOpInterface op, OpResult result, int64_t dim,
                    ValueBoundsConstraintSet &constraints);

} // namespace mlir::nsa::detail

#endif // DIALECT_NSA_SHAPE_SHAPERULE_H
