//===- Exchanges.cpp - Functions in which ranks communicate ---------------===//

#include "Target/MPI/Exchanges.h"

#include "Dialect/NSA/IR/NSAOps.h"
#include "Support/Elements.h"
#include "mlir/Conversion/ShardToMPI/ShardToMPI.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::nsa;

/// Leaves `b` in the function's body.
static func::FuncOp startFunction(CodeBuilder &b, StringRef name, Type from,
                                  Type to) {
  auto function = func::FuncOp::create(b, name, b.getFunctionType(from, to));
  function.setPrivate();
  b.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

static Values getSizes(CodeBuilder &b, Value tensor) {
  return llvm::map_to_vector(tensor::getMixedSizes(b, b.getLoc(), tensor),
                             [&](OpFoldResult size) { return b.index(size); });
}

/// MPI counts in 32 bits.
static void checkCount(CodeBuilder &b, Value count, StringRef unit) {
  CheckOp::create(b, b.less(count, INT32_MAX),
                  ("expected a rank to send fewer than 2^31 " + unit +
                   " at once, but found {}")
                      .str(),
                  count);
}

FailureOr<func::FuncOp>
nsa::buildAllReduce(Location loc, Type type, shard::GridOp grid,
                    ArrayRef<shard::GridAxis> gridAxes) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  CodeBuilder b(loc, module->getBodyRegion());
  b.clone(*grid);
  func::FuncOp function = startFunction(b, "all_reduce", type, type);
  Value part = function.getArgument(0);
  checkCount(b, b.product(getSizes(b, part)), "elements");
  Value sum = shard::AllReduceOp::create(b, part, grid.getSymName(), gridAxes,
                                         shard::ReductionKind::Sum);
  func::ReturnOp::create(b, sum);

  PassManager passes(b.getContext());
  (void)applyPassManagerCLOptions(passes);
  passes.enableVerifier(false);
  passes.addPass(createConvertShardToMPIPass());
  if (failed(passes.run(*module)))
    return failure();
  // That pass reads a dynamic size at an index that is out of bounds.
  for (auto buffer : function.getOps<memref::AllocOp>()) {
    Values broken = buffer.getDynamicSizes();
    b.setInsertionPoint(buffer);
    buffer.getDynamicSizesMutable().assign(
        tensor::createDynamicDimValues(b, loc, function.getArgument(0)));
    for (Value size : broken)
      size.getDefiningOp()->erase();
  }
  function->remove();
  return function;
}

func::FuncOp nsa::buildAllGather(shard::AllGatherOp op, shard::GridOp grid,
                                 ArrayRef<int64_t> place) {
  CodeBuilder b(op.getLoc(), op.getContext());
  TensorType type = op.getType();
  func::FuncOp function =
      startFunction(b, "all_gather", op.getInput().getType(), type);
  Value part = function.getArgument(0);
  shard::GridAxis axis = op.getGridAxes().front();
  int64_t dim = op.getGatherAxis().getSExtValue();

  Values sizes = getSizes(b, part), dynamicSizes;
  Value rows = b.product(ArrayRef(sizes).take_front(dim));
  Value bytes = b.mul(b.product(ArrayRef(sizes).drop_front(dim)),
                      getElementBytes(type.getElementType()));
  checkCount(b, b.mul(rows, bytes), "bytes");
  for (auto [own, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(own))
      dynamicSizes.push_back(
          b.mul(size, int64_t(own) == dim ? grid.getShape()[axis] : 1));
  Value whole = memref::AllocOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), dynamicSizes);

  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  offsets[dim] = b.mul(sizes[dim], place[axis]);
  if (!llvm::is_contained(type.getShape(), 0)) {
    Value own = memref::SubViewOp::create(
        b, whole, offsets, tensor::getMixedSizes(b, b.getLoc(), part), strides);
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), part, own, /*restrict=*/false, /*writable=*/true);
  }

  // The group is named after its first rank.
  SmallVector<int64_t> first(place);
  first[axis] = 0;
  Values arguments = {
      memref::ExtractAlignedPointerAsIndexOp::create(b, whole), rows, bytes,
      b.index(linearize(first, computeStrides(grid.getShape()))),
      b.index(place[axis])};
  func::CallOp::create(b, kAllGatherName, TypeRange(), arguments);
  Value gathered = bufferization::ToTensorOp::create(
      b, type, whole, /*restrict=*/true, /*writable=*/true);
  func::ReturnOp::create(b, gathered);
  return function;
}
