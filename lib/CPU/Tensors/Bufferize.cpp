//===- Bufferize.cpp - From tensors to buffers ----------------------------===//

#include "CPU/IndexBuilder.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Dialect/Arith/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferViewFlowOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/AllocationOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/BufferViewFlowOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUBUFFERIZEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// The most elements of a splat that are stored in the program.
static constexpr int64_t kMaxStoredSplat = 1024;

/// Fills a large splat before each user: folding has moved the constant to the
/// top of its function, even from code that never runs.
static void expandSplat(arith::ConstantOp op) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!splat || !type || !type.getElementType().isSignlessIntOrIndexOrFloat() ||
      splat.size() <= kMaxStoredSplat)
    return;
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    Operation *user = use.getOwner();
    while (isa<linalg::LinalgOp, scf::InParallelOp>(user->getParentOp()))
      user = user->getParentOp();
    IndexBuilder b(user);
    Value element =
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
    Value empty = tensor::EmptyOp::create(b, type, ValueRange());
    use.set(linalg::FillOp::create(b, element, empty).getResult(0));
  }
  op.erase();
}

/// Erases what follows a check that always fails. Such code may cast between
/// sizes that conflict, which no buffer can do.
static void eraseAfterFailure(Block *block) {
  auto checks = block->getOps<CheckOp>();
  auto failing = llvm::find_if(checks, [](CheckOp check) {
    return matchPattern(check.getCondition(), m_Zero());
  });
  if (failing == checks.end() || !block->mightHaveTerminator() ||
      !block->getParent()->hasOneBlock() || block->back().getNumRegions() != 0)
    return;
  Operation *terminator = block->getTerminator();
  Operation *last = terminator->getPrevNode();
  IndexBuilder b(terminator);
  for (OpOperand &operand : terminator->getOpOperands())
    operand.set(ub::PoisonOp::create(b, operand.get().getType()));
  while (last != *failing)
    std::exchange(last, last->getPrevNode())->erase();
}

/// Poison stands on paths that do not use it.
static void expandPoison(ub::PoisonOp op) {
  auto type = dyn_cast<TensorType>(op.getType());
  if (!type)
    return;
  IndexBuilder b(op);
  auto ranked = type.hasRank()
                    ? cast<RankedTensorType>(type)
                    : RankedTensorType::get(int64_t{0}, type.getElementType());
  SmallVector<Value> sizes(ranked.getNumDynamicDims(), b.index(0));
  Value empty = tensor::EmptyOp::create(b, ranked, sizes);
  op.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(type, empty));
  op.erase();
}

/// An empty slice may start at the very end of its buffer, as in a concat with
/// an empty operand, but the verifier refuses such a subview.
static void replaceEmptySubview(memref::SubViewOp op) {
  // Folding will show the subview the sizes behind a cast.
  TypedValue<MemRefType> source = op.getSource();
  while (auto cast = source.getDefiningOp<memref::CastOp>()) {
    if (!memref::CastOp::canFoldIntoConsumerOp(cast))
      break;
    source = llvm::cast<TypedValue<MemRefType>>(cast.getSource());
  }
  if (verifyInBoundsSlice(source.getType().getShape(), op.getStaticOffsets(),
                          op.getStaticSizes(), op.getStaticStrides())
          .isValid)
    return;
  IndexBuilder b(op);
  // No element is accessed, so any layout of the right type serves.
  auto orZero = [&](int64_t known) -> OpFoldResult {
    if (ShapedType::isStatic(known))
      return b.getIndexAttr(known);
    return b.index(0);
  };
  auto [strides, offset] = op.getType().getStridesAndOffset();
  llvm::SmallBitVector dropped = op.getDroppedDims();
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped[dim])
      sizes.push_back(size);
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, op.getType(), op.getSource(), orZero(offset), sizes,
      llvm::map_to_vector(strides, orZero)));
  op.erase();
}

static void protectArguments(func::FuncOp function) {
  if (!function.isPublic())
    return;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<TensorType>(type))
      function.setArgAttr(
          index, bufferization::BufferizationDialect::kWritableAttrName,
          BoolAttr::get(function.getContext(), false));
}

namespace {
struct BufferizePass final : nsa::impl::CPUBufferizePassBase<BufferizePass> {
  /// A host need not have registered what this and the next passes rely on.
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<bufferization::BufferizationDialect, linalg::LinalgDialect,
                    memref::MemRefDialect, ub::UBDialect>();
    arith::registerBufferDeallocationOpInterfaceExternalModels(registry);
    arith::registerBufferizableOpInterfaceExternalModels(registry);
    arith::registerBufferViewFlowOpInterfaceExternalModels(registry);
    bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
        registry);
    cf::registerBufferDeallocationOpInterfaceExternalModels(registry);
    cf::registerBufferizableOpInterfaceExternalModels(registry);
    linalg::registerBufferizableOpInterfaceExternalModels(registry);
    linalg::registerSubsetOpInterfaceExternalModels(registry);
    memref::registerAllocationOpInterfaceExternalModels(registry);
    memref::registerBufferViewFlowOpInterfaceExternalModels(registry);
    scf::registerBufferDeallocationOpInterfaceExternalModels(registry);
    scf::registerBufferizableOpInterfaceExternalModels(registry);
    tensor::registerBufferizableOpInterfaceExternalModels(registry);
    tensor::registerInferTypeOpInterfaceExternalModels(registry);
    tensor::registerSubsetOpInterfaceExternalModels(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    module.walk(eraseAfterFailure);
    module.walk(expandSplat);
    module.walk(expandPoison);
    module.walk(protectArguments);

    bufferization::OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.setFunctionBoundaryTypeConversion(
        bufferization::LayoutMapOption::IdentityLayoutMap);
    // By default a tensor.empty that a branch yields would get a dynamic
    // layout, and be copied when it is returned.
    options.unknownTypeConverterFn =
        [](TensorType type, Attribute space,
           const bufferization::BufferizationOptions &) {
          return bufferization::getMemRefTypeWithStaticIdentityLayout(type,
                                                                      space);
        };
    bufferization::BufferizationState state;
    if (failed(
            bufferization::runOneShotModuleBufferize(module, options, state)))
      return signalPassFailure();
    module.walk(replaceEmptySubview);
  }
};
} // namespace
