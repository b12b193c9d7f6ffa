//===- TestInterfaces.cpp - Passes that call the ops' interfaces ----------===//
//
// An opt tool whose passes call one interface each and give its answer as a
// remark.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Scheduling/Interfaces.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

/// Infers the types of the op that `"test.infer"(operands) {op = "name"}`
/// describes. That op is never built, so it may lack operands and attributes.
static void inferReturnTypes(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>("op");
  if (!name)
    return;
  MLIRContext *context = op->getContext();
  OperationName target(name, context);
  SmallVector<Type> types;
  LogicalResult inferred =
      target.getInterface<InferTypeOpInterface>()->inferReturnTypes(
          context, op->getLoc(), op->getOperands(), op->getAttrDictionary(),
          nullptr, {}, types);

  SmallVector<ShapedTypeComponents> shapes;
  LogicalResult shaped = target.getInterface<InferShapedTypeOpInterface>()
                             ->inferReturnTypeComponents(
                                 context, std::nullopt, op->getOperands(),
                                 op->getAttrDictionary(), nullptr, {}, shapes);
  SmallVector<Type> assembled;
  if (succeeded(shaped))
    shaped = detail::inferReturnTensorTypes(shapes, assembled);

  if (failed(inferred) != failed(shaped) || types != assembled)
    emitError(op->getLoc(), "the two inference interfaces disagree");
  if (failed(inferred))
    return;

  InFlightDiagnostic remark = emitRemark(op->getLoc(), "inferred ") << types;
  SmallVector<Type> refined;
  if (failed(target.getInterface<InferTypeOpInterface>()->refineReturnTypes(
          context, op->getLoc(), op->getOperands(), op->getAttrDictionary(),
          nullptr, {}, refined)) ||
      refined != types)
    remark << ", but from types alone " << refined;
}

/// Gives the sizes of each result to a new `test.sizes` op.
static void reifyShapes(Operation *op) {
  if (!isa<nsa::ShapeRuleOpInterface>(op))
    return;
  OpBuilder builder(op);
  ReifiedRankedShapedTypeDims shapes;
  if (failed(reifyResultShapes(builder, op, shapes))) {
    emitRemark(op->getLoc(), "cannot be reified");
    return;
  }
  for (ArrayRef<OpFoldResult> shape : shapes) {
    SmallVector<Value> computed;
    SmallVector<int64_t> known;
    dispatchIndexOpFoldResults(shape, computed, known);
    OperationState sizes(op->getLoc(), "test.sizes", computed, {});
    sizes.addAttribute("shape", TypeAttr::get(RankedTensorType::get(
                                    known, builder.getIndexType())));
    builder.create(sizes);
  }
}

/// Bounds the one index of `test.bound`, or compares the two of `test.equal`.
static void computeBounds(Operation *op) {
  using Bounds = ValueBoundsConstraintSet;
  if (op->getName().getStringRef() == "test.equal") {
    FailureOr<bool> equal =
        Bounds::areEqual(op->getOperand(0), op->getOperand(1));
    emitRemark(op->getLoc(), failed(equal) ? "unknown"
                             : *equal      ? "equal"
                                           : "different");
  } else if (op->getName().getStringRef() == "test.bound") {
    auto bound = [&](presburger::BoundType type) -> std::string {
      FailureOr<int64_t> value = Bounds::computeConstantBound(
          type, op->getOperand(0), nullptr, /*closedUB=*/true);
      return succeeded(value) ? std::to_string(*value) : "?";
    };
    emitRemark(op->getLoc()) << "[" << bound(presburger::BoundType::LB) << ", "
                             << bound(presburger::BoundType::UB) << "]";
  }
}

static void reportSpeculatability(Operation *op) {
  if (isa<nsa::ShapeRuleOpInterface>(op))
    emitRemark(op->getLoc(), isSpeculatable(op) ? "safe to hoist" : "may fail");
}

/// Asks for the tile of an op that uses the same part of an operand as a slice
/// of that operand does. Upstream's own caller needs destination operands.
static void tileFromOperand(Operation *op) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  if (!slice || !slice->use_empty())
    return;
  for (OpOperand &use : slice.getSource().getUses()) {
    auto consumer = dyn_cast<TilingInterface>(use.getOwner());
    if (!consumer)
      continue;
    OpBuilder builder(consumer);
    FailureOr<TilingResult> tile =
        consumer.getTiledImplementationFromOperandTiles(
            builder, use.getOperandNumber(), slice.getMixedOffsets(),
            slice.getMixedSizes());
    InFlightDiagnostic remark = slice.emitRemark();
    if (failed(tile))
      remark << "no tile";
    else
      remark << TypeRange(ValueRange(tile->tiledValues));
    return;
  }
}

namespace {
class VisitOpsPass final : public PassWrapper<VisitOpsPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VisitOpsPass)

  explicit VisitOpsPass(void (*visit)(Operation *)) : visit(visit) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<nsa::NSADialect>();
  }
  void runOnOperation() override { getOperation()->walk(visit); }

private:
  void (*visit)(Operation *);
};
} // namespace

static void addFlag(StringRef flag, void (*visit)(Operation *)) {
  PassPipelineRegistration<>(flag, "", [visit](OpPassManager &passes) {
    passes.addPass(std::make_unique<VisitOpsPass>(visit));
  });
}

int main(int argc, char **argv) {
  addFlag("test-infer-return-types", inferReturnTypes);
  addFlag("test-reify-shapes", reifyShapes);
  addFlag("test-value-bounds", computeBounds);
  addFlag("test-speculation", reportSpeculatability);
  addFlag("test-tile-from-operand", tileFromOperand);

  DialectRegistry registry;
  registerAllDialects(registry);
  registry.insert<nsa::NSADialect>();
  nsa::registerSchedulingExternalModels(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "nsa-test-opt", registry));
}
