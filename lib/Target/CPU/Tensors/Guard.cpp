//===- Guard.cpp - Run-time checks for upstream ops -----------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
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

static void requireSize(CodeBuilder &b, OpOperand &operand, int64_t dim,
                        Value expected) {
  Value found = b.createOrFold<tensor::DimOp>(operand.get(), dim);
  buildCheck(b, operand.getOwner(), b.equal(found, expected),
             "expected dimension " + Twine(dim) + " of operand #" +
                 Twine(operand.getOperandNumber()) + " to be {}, but found {}",
             {expected, found});
}

/// Checks `operand` against the static sizes of the result that takes its
/// shape.
static void requireDeclaredSizes(CodeBuilder &b, OpOperand &operand) {
  for (Type declared : operand.getOwner()->getResultTypes())
    if (auto type = dyn_cast<RankedTensorType>(declared))
      for (auto [dim, size] : llvm::enumerate(type.getShape()))
        if (ShapedType::isStatic(size))
          requireSize(b, operand, dim, b.index(size));
}

static void guardCast(CodeBuilder &b, tensor::CastOp cast) {
  if (!cast.getType().hasRank())
    return;
  Value rank = b.createOrFold<tensor::RankOp>(cast.getSource());
  Value expected = b.index(cast.getType().getRank());
  buildCheck(b, cast, b.equal(rank, expected),
             "expected an operand of rank {}, but found rank {}",
             {expected, rank});
  requireDeclaredSizes(b, cast.getSourceMutable());
}

static void guardElementwise(CodeBuilder &b, Operation *op) {
  Value first;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    if (!first) {
      first = operand.get();
      requireDeclaredSizes(b, operand);
    }
    for (int64_t dim = 0; first != operand.get() && dim < type.getRank(); ++dim)
      requireSize(b, operand, dim, b.createOrFold<tensor::DimOp>(first, dim));
  }
}

static void guardShapes(Operation *op) {
  CodeBuilder b(op);
  if (isa_and_present<scf::InParallelOp>(op->getParentOp()))
    b.setInsertionPoint(op->getParentOp());
  if (findUpstreamRule(op)) {
    IRShapeEvaluator evaluator(b, op, /*emitsChecks=*/true);
    return runUpstreamRule(evaluator, op);
  }
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return guardCast(b, cast);
  if (op->hasTrait<OpTrait::Elementwise>() || isa<tensor::BitcastOp>(op))
    return guardElementwise(b, op);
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
