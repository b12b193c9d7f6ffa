//===- Collectives.cpp - From the shard dialect to MPI --------------------===//

#include "Target/MPI/Collectives.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Target/MPI/Exchanges.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Each rank compiles its own code, so its place in the grid is a constant.
class CollectiveLowering {
public:
  CollectiveLowering(ModuleOp module, shard::GridOp grid, int rank)
      : b(grid), symbols(module), grid(grid),
        place(delinearize(rank, computeStrides(grid.getShape()))) {}

  LogicalResult lower(Operation *op);

private:
  Values select(ArrayRef<int64_t> numbers, ArrayRef<shard::GridAxis> gridAxes);
  Value slice(shard::AllSliceOp op);
  /// These two give null after an error.
  Value gather(shard::AllGatherOp op);
  Value sum(shard::AllReduceOp op);
  Value call(func::FuncOp exchange, Value tensor);

  TensorBuilder b;
  SymbolTable symbols;
  shard::GridOp grid;
  SmallVector<int64_t> place;
};
} // namespace

Values CollectiveLowering::select(ArrayRef<int64_t> numbers,
                                  ArrayRef<shard::GridAxis> gridAxes) {
  return llvm::map_to_vector(
      gridAxes, [&](shard::GridAxis axis) { return b.index(numbers[axis]); });
}

/// The value of all elements of `tensor`, if it is known that they have one.
static Value getSplatElement(TensorBuilder &b, Value tensor) {
  if (auto splat = tensor.getDefiningOp<tensor::SplatOp>())
    return splat.getInput();
  SplatElementsAttr splat;
  if (!matchPattern(tensor, m_Constant(&splat)) ||
      !splat.getElementType().isSignlessIntOrFloat())
    return nullptr;
  return arith::ConstantOp::create(
      b, cast<TypedAttr>(splat.getSplatValue<Attribute>()));
}

Value CollectiveLowering::slice(shard::AllSliceOp op) {
  shard::GridAxis axis = op.getGridAxes().front();
  int64_t parts = grid.getShape()[axis], dim = op.getSliceAxis().getSExtValue();
  Value source = op.getInput();
  Shape shape = b.getSizes(source);
  buildCheck(b, op, b.equal(b.rem(shape[dim], parts), 0),
             "expected dimension " + Twine(dim) + " to be a multiple of the " +
                 Twine(parts) + " ranks that split it, but found {}",
             b.index(shape[dim]));
  shape[dim] = b.div(shape[dim], parts);

  // A rank allocates and fills only its own part of a destination.
  while (auto cast = source.getDefiningOp<tensor::CastOp>())
    source = cast.getSource();
  if (Value element = getSplatElement(b, source))
    return b.fill(b.createEmpty(shape, element.getType()), element);
  if (source.getDefiningOp<tensor::EmptyOp>())
    return b.createEmpty(shape, getElementTypeOrSelf(source));
  return b.extractRows(op.getInput(), b.mul(shape[dim], place[axis]),
                       shape[dim], dim);
}

Value CollectiveLowering::call(func::FuncOp exchange, Value tensor) {
  symbols.insert(exchange);
  return func::CallOp::create(b, exchange, tensor).getResult(0);
}

Value CollectiveLowering::gather(shard::AllGatherOp op) {
  if (Type element = op.getType().getElementType();
      !element.isIntOrIndexOrFloat()) {
    emitError(op.getLoc(), "ranks cannot gather elements of type ") << element;
    return nullptr;
  }
  if (!symbols.lookup(kAllGatherName)) {
    SmallVector<Type> parameters(5, b.getIndexType());
    auto declaration = func::FuncOp::create(op.getLoc(), kAllGatherName,
                                            b.getFunctionType(parameters, {}));
    declaration.setPrivate();
    symbols.insert(declaration);
  }
  return call(buildAllGather(op, grid, place), op.getInput());
}

/// MPI has no 16-bit floats.
Value CollectiveLowering::sum(shard::AllReduceOp op) {
  Value tensor = op.getInput();
  auto type = cast<TensorType>(tensor.getType());
  bool isNarrow = isa<BFloat16Type, Float16Type>(type.getElementType());
  if (isNarrow)
    tensor = arith::ExtFOp::create(b, type.clone(b.getF32Type()), tensor);
  FailureOr<func::FuncOp> exchange =
      buildAllReduce(op.getLoc(), tensor.getType(), grid, op.getGridAxes());
  if (failed(exchange))
    return nullptr;
  tensor = call(*exchange, tensor);
  return isNarrow ? arith::TruncFOp::create(b, type, tensor) : tensor;
}

LogicalResult CollectiveLowering::lower(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  Values results =
      llvm::TypeSwitch<Operation *, Values>(op)
          .Case([&](shard::ProcessMultiIndexOp op) {
            return select(place, op.getAxes());
          })
          .Case([&](shard::GridShapeOp op) {
            return select(grid.getShape(), op.getAxes());
          })
          .Case([&](shard::AllSliceOp op) {
            return Values{b.castTensor(slice(op), op.getType())};
          })
          .Case([&](shard::AllGatherOp op) { return Values{gather(op)}; })
          .Case([&](shard::AllReduceOp op) { return Values{sum(op)}; })
          .DefaultUnreachable("partitioning makes no other op");
  if (!results.front())
    return failure();
  op->replaceAllUsesWith(results);
  op->erase();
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
  CollectiveLowering lowering(function->getParentOfType<ModuleOp>(), grid,
                              rank);
  for (Operation &op : llvm::make_early_inc_range(function.front()))
    if (isShardOp(op) && failed(lowering.lower(&op)))
      return failure();
  return success();
}
