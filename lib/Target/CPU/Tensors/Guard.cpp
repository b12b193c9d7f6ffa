//===- Guard.cpp - Run-time checks for upstream ops -----------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "Dialect/NSA/Transforms/EmitChecks.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"
#include "Target/CPU/Tensors/GatherScatter.h"
#include "Target/CPU/Tensors/Normalize.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/Transforms/RuntimeOpVerification.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUGUARDPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static void guardShapes(Operation *op) {
  CodeBuilder b(op);
  if (isa_and_present<scf::InParallelOp>(op->getParentOp()))
    b.setInsertionPoint(op->getParentOp());
  if (isa<ShapeRuleOpInterface>(op) && isa<NSADialect>(op->getDialect()))
    return;
  if (UpstreamRule rule = findCheckedRule(op)) {
    IRShapeEvaluator evaluator(b, op, /*emitsChecks=*/true);
    runUpstreamRule(evaluator, op, rule);
    op->removeAttr(NSADialect::kProvenAttrName);
    return;
  }
  if (auto verifiable = dyn_cast<RuntimeVerifiableOpInterface>(op))
    verifiable.generateRuntimeVerification(
        b, op->getLoc(), [](Operation *op, StringRef message) {
          return ("'" + op->getName().getStringRef() + "' op " + message).str();
        });
}

static WalkResult refuseUnsupported(Operation *op) {
  auto refuse = [&] {
    return op->emitOpError("cannot be compiled for the CPU");
  };
  if (isa<linalg::WinogradFilterTransformOp, linalg::WinogradInputTransformOp,
          linalg::WinogradOutputTransformOp>(op))
    return refuse() << "; keep the convolution that it came from";
  if (isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
    return refuse() << "; convert the value and its scale, and multiply or "
                       "divide them";
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())}) {
    for (Type type : types) {
      Type element = getElementTypeOrSelf(type);
      // MLIR has the type, but LLVM's code generator crashes on it.
      if (element.isInteger(0))
        return refuse() << ", which has no integer of 0 bits";
      if (isa<TensorType>(type) && !BaseMemRefType::isValidElementType(element))
        return refuse() << ", which cannot store elements of type " << element;
    }
  }
  return WalkResult::advance();
}

namespace {
struct GuardPass final : nsa::impl::CPUGuardPassBase<GuardPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, cf::ControlFlowDialect,
                    index::IndexDialect, linalg::LinalgDialect, NSADialect>();
    linalg::registerRuntimeVerifiableOpInterfaceExternalModels(registry);
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    if (root->walk(refuseUnsupported).wasInterrupted())
      return signalPassFailure();
    lowerExpectations(root);
    expandGatherAndScatter(root);
    root->walk(guardShapes);
    normalizeUpstreamOps(root);

    RewritePatternSet patterns(&getContext());
    patterns.add(convertAssertToCheck);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    walkAndApplyPatterns(root, std::move(patterns));
    workAroundScalarFaults(root);
  }
};
} // namespace
