//===- FillDiagonal.cpp - Fill-diagonal as linalg -------------------------===//
//
// The diagonal is a strided slice of the flattened tensor. Bufferization copies
// the rest only if someone still reads the operand.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Conversion/NSAToLinalg/Lowering.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

SmallVector<Value> nsa::lowerToLinalg(FillDiagonalV2Op op, Lowering &lowering) {
  ImplicitLocOpBuilder &b = lowering.b;
  Shape shape = lowering.getResultShape();
  SmallVector<Value> origin(op.getValue().getType().getRank(),
                            lowering.materialize(Size(0)));
  Value value = tensor::ExtractOp::create(b, op.getValue(), origin);

  Diagonal diagonal = getDiagonal(lowering, shape, op.getWrap());
  OpFoldResult offset = b.getIndexAttr(0);
  OpFoldResult count = lowering.getFoldResult(diagonal.count);
  OpFoldResult step = lowering.getFoldResult(diagonal.step);
  Value flat = lowering.mergeDims(op.getX(), 0, shape.size());
  Value slice = tensor::ExtractSliceOp::create(b, flat, offset, count, step);
  flat = tensor::InsertSliceOp::create(b, lowering.fill(slice, value), flat,
                                       offset, count, step);
  return {lowering.splitDim(flat, 0, shape)};
}
