//===- FillDiagonal.cpp - Fill-diagonal as linalg -------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Conversion/NSAToLinalg/Lowering.h"
#include "Support/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nsa;

/// Such a tensor has to be copied in any case.
static bool belongsToCaller(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  auto function =
      dyn_cast<FunctionOpInterface>(tensor.getParentBlock()->getParentOp());
  return argument && function && function.isPublic() &&
         argument.getOwner()->isEntryBlock();
}

/// Whether a diagonal that wraps would touch most cache lines of a large
/// matrix.
static Condition isDense(Lowering &lowering, ArrayRef<Size> shape,
                         Type element) {
  constexpr int64_t kMinRows = 1024, kMaxRowBytes = 128;
  // Bytes would take longer to test than to copy twice.
  int64_t bytes = getElementBytes(element);
  if (shape.size() != 2 || bytes == 1)
    return false;
  Condition isTall = lowering.atMost(kMinRows, shape[0]);
  return lowering.both(isTall, lowering.atMost(shape[1], kMaxRowBytes / bytes));
}

/// The diagonal is a strided slice. Bufferization copies the rest only if
/// someone still reads `flat`.
static Value fillSlice(Lowering &lowering, Value flat, Value value,
                       const Diagonal &diagonal) {
  ImplicitLocOpBuilder &b = lowering.b;
  OpFoldResult offset = b.getIndexAttr(0);
  OpFoldResult count = lowering.getFoldResult(diagonal.count);
  OpFoldResult step = lowering.getFoldResult(diagonal.step);
  Value slice = tensor::ExtractSliceOp::create(b, flat, offset, count, step);
  return tensor::InsertSliceOp::create(b, lowering.fill(slice, value), flat,
                                       offset, count, step);
}

/// Writes all of `flat` in one pass, with `value` at each multiple of `step`.
static Value rewriteAll(Lowering &lowering, Value flat, Value value,
                        const Size &step) {
  ImplicitLocOpBuilder &b = lowering.b;
  // Vectors cannot divide. With m = 2^64 / step, rounded up, i is a multiple
  // exactly if i * m wraps to less than m. That holds below 2^64 / step^2.
  Value allOnes = lowering.materialize(Size(-1));
  Value factor = arith::DivUIOp::create(b, allOnes, lowering.materialize(step));
  factor = arith::SubIOp::create(b, factor, allOnes);
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), flat), value.getType());
  return lowering.createGeneric(
      Lowering::Indexed{flat, {0}}, {empty, {0}},
      [&](ValueRange elements) -> Value {
        Value product = arith::MulIOp::create(b, lowering.getIndex(0), factor);
        Value isDiagonal = arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                                 product, factor);
        return arith::SelectOp::create(b, isDiagonal, value, elements[0]);
      });
}

SmallVector<Value> nsa::lowerToLinalg(FillDiagonalV2Op op, Lowering &lowering) {
  Shape shape = lowering.getResultShape();
  SmallVector<Value> origin(op.getValue().getType().getRank(),
                            lowering.materialize(Size(0)));
  Value value = tensor::ExtractOp::create(lowering.b, op.getValue(), origin);
  Diagonal diagonal = getDiagonal(lowering, shape, op.getWrap());
  // Each branch flattens by itself, or bufferization would copy before both.
  auto build = [&](bool rewrites) -> SmallVector<Value> {
    Value flat = lowering.mergeDims(op.getX(), 0, shape.size());
    flat = rewrites ? rewriteAll(lowering, flat, value, diagonal.step)
                    : fillSlice(lowering, flat, value, diagonal);
    return {lowering.splitDim(flat, 0, shape)};
  };
  Condition rewrites = false;
  if (op.getWrap() && belongsToCaller(op.getX()))
    rewrites = isDense(lowering, shape, value.getType());
  return lowering.choose(
      rewrites, [&] { return build(true); }, [&] { return build(false); });
}
