//===- Collectives.cpp - From the shard dialect to MPI --------------------===//
//
// Upstream lowers only all-reduce to MPI. A gather is therefore the bitwise or
// of tensors that are 0 outside each rank's part, which keeps every bit.
//
//===----------------------------------------------------------------------===//

#include "Target/MPI/Collectives.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/IR/Checks.h"
#include "mlir/Conversion/ShardToMPI/ShardToMPI.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
class CollectiveLowering {
public:
  CollectiveLowering(shard::GridOp grid, int rank)
      : b(grid), grid(grid),
        place(delinearize(rank, computeStrides(grid.getShape()))),
        exchanges(ModuleOp::create(grid.getLoc())) {
    exchanges->push_back(grid.clone());
  }

  LogicalResult lower(Operation *op);
  /// Lowers the functions that hold the all-reduces, and adds them to `module`.
  LogicalResult finish(ModuleOp module);

private:
  Shape getShape(Value tensor);
  Values select(ArrayRef<int64_t> numbers, ArrayRef<shard::GridAxis> gridAxes);
  Value slice(shard::AllSliceOp op);
  Value gather(shard::AllGatherOp op);
  Value sum(shard::AllReduceOp op);
  Value exchange(Operation *op, Value tensor,
                 ArrayRef<shard::GridAxis> gridAxes, shard::ReductionKind kind);

  TensorBuilder b;
  shard::GridOp grid;
  /// This rank's index along each axis of the grid.
  SmallVector<int64_t> place;
  /// A function for each all-reduce. Upstream's lowering puts buffers among the
  /// tensors, which would keep a whole function from being cut into kernels.
  OwningOpRef<ModuleOp> exchanges;
  SmallVector<func::CallOp> calls;
};
} // namespace

Shape CollectiveLowering::getShape(Value tensor) {
  return llvm::map_to_vector<4>(
      tensor::getMixedSizes(b, b.getLoc(), tensor),
      [&](OpFoldResult size) { return Size(b.index(size)); });
}

Values CollectiveLowering::select(ArrayRef<int64_t> numbers,
                                  ArrayRef<shard::GridAxis> gridAxes) {
  return llvm::map_to_vector(
      gridAxes, [&](shard::GridAxis axis) { return b.index(numbers[axis]); });
}

static bool isUninitialized(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  return tensor.getDefiningOp<tensor::EmptyOp>() != nullptr;
}

Value CollectiveLowering::slice(shard::AllSliceOp op) {
  shard::GridAxis axis = op.getGridAxes().front();
  int64_t parts = grid.getShape()[axis], dim = op.getSliceAxis().getSExtValue();
  Value whole = b.createOrFold<tensor::DimOp>(op.getInput(), dim);
  buildCheck(b, op, b.equal(b.rem(whole, parts), 0),
             Twine(parts) + " ranks do not divide dimension " + Twine(dim) +
                 ", of size {}",
             whole);
  Value part = b.div(whole, parts);
  if (!isUninitialized(op.getInput()))
    return b.extractRows(op.getInput(), b.mul(part, place[axis]), part, dim);
  // A rank allocates only its part of a destination.
  Shape shape = getShape(op.getInput());
  shape[dim] = part;
  return b.createEmpty(shape, getElementTypeOrSelf(op.getInput()));
}

/// Between an element type and the signless integer that stands for it.
static Value convertBits(TensorBuilder &b, Value tensor, Type element) {
  Type own = getElementTypeOrSelf(tensor);
  Type type = cast<TensorType>(tensor.getType()).clone(element);
  if (own == element)
    return tensor;
  if (own.isIndex() || element.isIndex())
    return arith::IndexCastOp::create(b, type, tensor);
  if (own.isInteger(1))
    return arith::ExtUIOp::create(b, type, tensor);
  if (element.isInteger(1))
    return arith::TruncIOp::create(b, type, tensor);
  return arith::BitcastOp::create(b, type, tensor);
}

/// Gives null for elements that MPI cannot carry.
Value CollectiveLowering::gather(shard::AllGatherOp op) {
  Type element = getElementTypeOrSelf(op.getInput());
  unsigned width = element.isIndex()      ? 64
                   : element.isInteger(1) ? 8
                   : element.isSignlessIntOrFloat()
                       ? element.getIntOrFloatBitWidth()
                       : 0;
  if (!llvm::is_contained({8U, 16U, 32U, 64U}, width)) {
    emitError(op.getLoc(), "the ranks cannot gather elements of type ")
        << element;
    return nullptr;
  }
  Type bits = b.getIntegerType(width);
  Value part = convertBits(b, op.getInput(), bits);

  shard::GridAxis axis = op.getGridAxes().front();
  int64_t dim = op.getGatherAxis().getSExtValue();
  Shape whole = getShape(part);
  Size size = whole[dim];
  whole[dim] = b.mul(size, grid.getShape()[axis]);
  Value padded =
      b.putBack(part, b.extractRows(b.createZeros(whole, bits),
                                    b.mul(size, place[axis]), size, dim));
  return convertBits(
      b, exchange(op, padded, axis, shard::ReductionKind::BitwiseOr), element);
}

/// MPI has no 16-bit floats.
Value CollectiveLowering::sum(shard::AllReduceOp op) {
  Value tensor = op.getInput();
  auto type = cast<TensorType>(tensor.getType());
  bool isNarrow = isa<BFloat16Type, Float16Type>(type.getElementType());
  if (isNarrow)
    tensor = arith::ExtFOp::create(b, type.clone(b.getF32Type()), tensor);
  tensor = exchange(op, tensor, op.getGridAxes(), op.getReduction());
  return isNarrow ? arith::TruncFOp::create(b, type, tensor) : tensor;
}

Value CollectiveLowering::exchange(Operation *op, Value tensor,
                                   ArrayRef<shard::GridAxis> gridAxes,
                                   shard::ReductionKind kind) {
  Value count = b.index(1);
  for (const Size &size : getShape(tensor))
    count = b.mul(count, size);
  buildCheck(b, op, b.less(count, INT32_MAX),
             "expected fewer than 2^31 elements, but found {}", count);

  Type type = tensor.getType();
  auto function = func::FuncOp::create(b.getLoc(), "all_reduce",
                                       b.getFunctionType(type, type));
  function.setPrivate();
  SymbolTable(*exchanges).insert(function);
  auto body = CodeBuilder::atBlockBegin(b.getLoc(), function.addEntryBlock());
  func::ReturnOp::create(body, Value(shard::AllReduceOp::create(
                                   body, function.getArgument(0),
                                   grid.getSymName(), gridAxes, kind)));
  return calls.emplace_back(func::CallOp::create(b, function, tensor))
      .getResult(0);
}

LogicalResult CollectiveLowering::lower(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  Values results =
      llvm::TypeSwitch<Operation *, Values>(op)
          .Case([&](shard::ProcessMultiIndexOp index) {
            return select(place, index.getAxes());
          })
          .Case([&](shard::GridShapeOp shape) {
            return select(grid.getShape(), shape.getAxes());
          })
          .Case([&](shard::AllSliceOp op) { return Values{slice(op)}; })
          .Case([&](shard::AllGatherOp op) { return Values{gather(op)}; })
          .Case([&](shard::AllReduceOp op) { return Values{sum(op)}; })
          .DefaultUnreachable("partitioning makes no other op");
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
    if (!result)
      return failure();
    old.replaceAllUsesWith(isa<TensorType>(old.getType())
                               ? b.castTensor(result, old.getType())
                               : result);
  }
  op->erase();
  return success();
}

/// Upstream reads a dynamic size at an index that is out of bounds.
static void repairDynamicSizes(func::FuncOp function) {
  for (auto buffer : function.getOps<memref::AllocOp>()) {
    CodeBuilder b(buffer);
    Values sizes =
        tensor::createDynamicDimValues(b, b.getLoc(), function.getArgument(0));
    Values broken = buffer.getDynamicSizes();
    buffer.getDynamicSizesMutable().assign(sizes);
    for (Value size : broken)
      size.getDefiningOp()->erase();
  }
}

LogicalResult CollectiveLowering::finish(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  (void)applyPassManagerCLOptions(passes);
  passes.addPass(createConvertShardToMPIPass());
  if (failed(passes.run(*exchanges)))
    return failure();
  SymbolTable symbols(module);
  for (auto [call, function] : llvm::zip_equal(
           calls, llvm::to_vector(exchanges->getOps<func::FuncOp>()))) {
    repairDynamicSizes(function);
    function->remove();
    call.setCallee(symbols.insert(function));
  }
  return success();
}

LogicalResult nsa::lowerCollectives(func::FuncOp function, shard::GridOp grid,
                                    int rank) {
  auto isShardOp = [](Operation &op) {
    return isa_and_present<shard::ShardDialect>(op.getDialect());
  };
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isShardOp(op) && op.use_empty())
      op.erase();
  CollectiveLowering lowering(grid, rank);
  for (Operation &op : llvm::make_early_inc_range(function.front()))
    if (isShardOp(op) && failed(lowering.lower(&op)))
      return failure();
  return lowering.finish(function->getParentOfType<ModuleOp>());
}
