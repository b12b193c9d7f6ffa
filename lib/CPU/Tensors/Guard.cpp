//===- Guard.cpp - Run-time checks for upstream ops -----------------------===//

#include "CPU/IndexBuilder.h"
#include "CPU/Tensors/Normalize.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/RuntimeOpVerification.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/RuntimeOpVerification.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUGUARDPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static std::string describe(Operation *op, const Twine &message) {
  return ("'" + op->getName().getStringRef() + "' op " + message).str();
}

static void require(IndexBuilder &b, Operation *op, Value condition,
                    const Twine &message, ValueRange values = {}) {
  if (!matchPattern(condition, m_One()))
    CheckOp::create(b, condition, describe(op, message), values);
}

static void requireSize(IndexBuilder &b, OpOperand &operand, int64_t dim,
                        Value expected) {
  Value found = b.createOrFold<tensor::DimOp>(operand.get(), dim);
  require(b, operand.getOwner(), b.equal(found, expected),
          "expected dimension " + Twine(dim) + " of operand #" +
              Twine(operand.getOperandNumber()) + " to be {}, but found {}",
          {expected, found});
}

static void guardCast(IndexBuilder &b, tensor::CastOp cast) {
  TensorType type = cast.getType();
  if (!type.hasRank())
    return;
  Value rank = b.createOrFold<tensor::RankOp>(cast.getSource());
  Value expected = b.index(type.getRank());
  require(b, cast, b.equal(rank, expected),
          "expected an operand of rank {}, but found rank {}",
          {expected, rank});
  for (auto [dim, size] : llvm::enumerate(type.getShape()))
    if (ShapedType::isStatic(size))
      requireSize(b, cast.getSourceMutable(), dim, b.index(size));
}

static void guardElementwise(IndexBuilder &b, Operation *op) {
  Value first;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    if (!first)
      first = operand.get();
    for (int64_t dim = 0; first != operand.get() && dim < type.getRank(); ++dim)
      requireSize(b, operand, dim, b.createOrFold<tensor::DimOp>(first, dim));
  }
}

static void guardConcat(IndexBuilder &b, tensor::ConcatOp op) {
  for (OpOperand &operand : op->getOpOperands().drop_front())
    for (uint64_t dim : llvm::seq<uint64_t>(op.getRank()))
      if (dim != op.getDim())
        requireSize(b, operand, dim,
                    b.createOrFold<tensor::DimOp>(op->getOperand(0), dim));
}

/// Checks that `sizes` hold as many elements as `dims` of operand #0 do.
static void requireElements(IndexBuilder &b, Operation *op,
                            ArrayRef<int64_t> dims, ArrayRef<Value> sizes) {
  Value expected = b.index(1), found = expected;
  for (int64_t dim : dims)
    expected =
        b.mul(expected, b.createOrFold<tensor::DimOp>(op->getOperand(0), dim));
  for (Value size : sizes) {
    require(b, op, b.less(b.index(-1), size),
            "expected a size of at least 0, but found {}", size);
    Value most = b.div(b.index(std::numeric_limits<int64_t>::max() - 1),
                       b.max(found, b.index(1)));
    require(b, op, b.less(size, b.add(most, b.index(1))),
            "expected the number of elements to fit in 64 bits, but {} times "
            "{} overflows",
            {found, size});
    found = b.mul(found, size);
  }
  require(b, op, b.equal(found, expected),
          "expected new sizes with {} elements, but found {}",
          {expected, found});
}

static void guardExpansion(IndexBuilder &b, tensor::ExpandShapeOp op) {
  SmallVector<Value> sizes =
      getValueOrCreateConstantIndexOp(b, op.getLoc(), op.getMixedOutputShape());
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices()))
    requireElements(b, op, static_cast<int64_t>(dim),
                    ArrayRef(sizes).slice(group.front(), group.size()));
}

static void guardReshape(IndexBuilder &b, tensor::ReshapeOp op) {
  TensorType source = op.getSource().getType(), result = op.getType();
  if (!source.hasRank() || !result.hasRank())
    return;
  SmallVector<Value> sizes;
  for (auto [dim, size] : llvm::enumerate(result.getShape())) {
    Value entry =
        b.createOrFold<tensor::ExtractOp>(op.getShape(), b.index(dim));
    sizes.push_back(ShapedType::isStatic(size)
                        ? b.index(size)
                        : getValueOrCreateCastToIndexLike(
                              b, op.getLoc(), b.getIndexType(), entry));
  }
  requireElements(b, op, llvm::to_vector(llvm::seq(source.getRank())), sizes);
}

/// Checks a structured op all of whose indices are plain loops or 0. Unlike
/// upstream's checks, these report the sizes.
static LogicalResult guardStructuredOp(IndexBuilder &b, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() ||
      !llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return failure();
  SmallVector<Value> extents(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
      Value size = b.createOrFold<tensor::DimOp>(operand.get(), dim);
      auto loop = dyn_cast<AffineDimExpr>(expr);
      if (!loop)
        require(b, op, b.less(b.index(0), size),
                "expected operand #" + Twine(operand.getOperandNumber()) +
                    " to have an element to broadcast, but found it empty");
      else if (Value extent = extents[loop.getPosition()])
        requireSize(b, operand, dim, extent);
      else
        extents[loop.getPosition()] = size;
    }
  }
  return success();
}

static void guardShapes(Operation *op) {
  IndexBuilder b(op);
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return guardCast(b, cast);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return guardConcat(b, concat);
  if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op))
    return guardExpansion(b, expansion);
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    return guardReshape(b, reshape);
  if (op->hasTrait<OpTrait::Elementwise>())
    return guardElementwise(b, op);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    if (succeeded(guardStructuredOp(b, structured)))
      return;
  if (auto verifiable = dyn_cast<RuntimeVerifiableOpInterface>(op))
    verifiable.generateRuntimeVerification(
        b, op->getLoc(),
        [](Operation *op, StringRef message) { return describe(op, message); });
}

/// The CPU would trap, and take the host with it.
static void guardDivision(Operation *op) {
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                      arith::FloorDivSIOp>(op);
  if (!isSigned && !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    return;
  Type type = op->getResult(0).getType();
  if (!type.isIntOrIndex())
    return;
  IndexBuilder b(op);
  auto differs = [&](unsigned operand, const APInt &value) {
    Value constant =
        arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
    return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne,
                                         op->getOperand(operand), constant);
  };
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  require(b, op, differs(1, APInt::getZero(width)), "divides by zero");
  if (!isSigned)
    return;
  Value isOtherDivisor = differs(1, APInt::getAllOnes(width));
  require(b, op,
          b.either(isOtherDivisor, differs(0, APInt::getSignedMinValue(width))),
          "overflows: it divides the lowest integer by -1");
}

/// MLIR has the type `i0`, but LLVM's code generator crashes on it.
static WalkResult refuseZeroWidth(Operation *op) {
  auto isZeroWidth = [](Type type) {
    return getElementTypeOrSelf(type).isInteger(0);
  };
  if (llvm::none_of(op->getOperandTypes(), isZeroWidth) &&
      llvm::none_of(op->getResultTypes(), isZeroWidth))
    return WalkResult::advance();
  return op->emitOpError("cannot be compiled for the CPU, which has no integer "
                         "of 0 bits");
}

namespace {
struct GuardPass final : nsa::impl::CPUGuardPassBase<GuardPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, cf::ControlFlowDialect,
                    index::IndexDialect, linalg::LinalgDialect, NSADialect>();
    linalg::registerRuntimeVerifiableOpInterfaceExternalModels(registry);
    tensor::registerRuntimeVerifiableOpInterfaceExternalModels(registry);
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    if (root->walk(refuseZeroWidth).wasInterrupted())
      return signalPassFailure();
    normalizeUpstreamOps(root);
    root->walk(guardShapes);

    RewritePatternSet patterns(&getContext());
    patterns.add(convertAssertToCheck);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    walkAndApplyPatterns(root, std::move(patterns));
    root->walk(guardDivision);
  }
};
} // namespace
