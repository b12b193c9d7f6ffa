//===- FillDiagonal.cpp - Fill-diagonal as linalg -------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Conversion/NSAToLinalg/Lowering.h"
#include "Support/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

/// Whether a diagonal that wraps would touch most cache lines of a matrix, and
/// each row still fills a vector.
static bool hasManyShortRows(ArrayRef<Size> shape, Type element) {
  constexpr int64_t kMinRows = 1024, kMinRowBytes = 16, kMaxRowBytes = 128;
  int64_t bytes = getElementBytes(element),
          columns = shape[1].known.value_or(0);
  return shape.size() == 2 && shape[0].known.value_or(kMinRows) >= kMinRows &&
         columns >= kMinRowBytes / bytes && columns <= kMaxRowBytes / bytes;
}

/// The diagonal is a strided slice of the flattened tensor. Bufferization
/// copies the rest only if someone still reads the operand.
static Value fillSlice(Lowering &lowering, Value x, Value value,
                       const Diagonal &diagonal) {
  ImplicitLocOpBuilder &b = lowering.b;
  Shape shape = lowering.getResultShape();
  OpFoldResult offset = b.getIndexAttr(0);
  OpFoldResult count = lowering.getFoldResult(diagonal.count);
  OpFoldResult step = lowering.getFoldResult(diagonal.step);
  Value flat = lowering.mergeDims(x, 0, shape.size());
  Value slice = tensor::ExtractSliceOp::create(b, flat, offset, count, step);
  flat = tensor::InsertSliceOp::create(b, lowering.fill(slice, value), flat,
                                       offset, count, step);
  return lowering.splitDim(flat, 0, shape);
}

/// Writes each element of a matrix with a wrapping diagonal, but only once.
static Value rewriteMatrix(Lowering &lowering, Value x, Value value,
                           const Diagonal &diagonal) {
  enum : uint8_t { Row, Column };
  ImplicitLocOpBuilder &b = lowering.b;
  Value y = lowering.createEmpty(lowering.getResultShape(), value.getType());
  return lowering.createGeneric(
      Lowering::Indexed{x, {Row, Column}}, {y, {Row, Column}},
      [&](ValueRange elements) -> Value {
        Value row = lowering.getIndex(Row);
        Value place =
            arith::RemUIOp::create(b, row, lowering.materialize(diagonal.step));
        // Columns are few, and narrow integers fill fewer registers.
        auto narrow = [&](Value index) -> Value {
          return arith::IndexCastOp::create(b, b.getI32Type(), index);
        };
        Value column = narrow(lowering.getIndex(Column));
        Value isDiagonal = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                                 column, narrow(place));
        return arith::SelectOp::create(b, isDiagonal, value, elements[0]);
      });
}

SmallVector<Value> nsa::lowerToLinalg(FillDiagonalV2Op op, Lowering &lowering) {
  Shape shape = lowering.getResultShape();
  SmallVector<Value> origin(op.getValue().getType().getRank(),
                            lowering.materialize(Size(0)));
  Value value = tensor::ExtractOp::create(lowering.b, op.getValue(), origin);
  Diagonal diagonal = getDiagonal(lowering, shape, op.getWrap());

  if (op.getWrap() && hasManyShortRows(shape, value.getType()))
    return {rewriteMatrix(lowering, op.getX(), value, diagonal)};
  return {fillSlice(lowering, op.getX(), value, diagonal)};
}
