//===- FillDiagonal.cpp - The definition of fill-diagonal -----------------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

Values FillDiagonalV2Op::lowerToLinalg(TensorBuilder &b,
                                       IRShapeEvaluator &sizes) {
  Shape shape = sizes.getResultShape();
  Value value = b.extractOnlyElement(getValue());
  // A diagonal that wraps starts again after each `period` rows.
  Value period = getWrap() && shape.size() == 2 ? b.add(shape[1], 1) : Value();
  Value y = b.createEmpty(shape, value.getType());
  return {b.createGeneric(Indexed(getX()), Indexed(y), [&](ValueRange old) {
    Value row = b.getLoopIndex(0);
    if (period)
      row = b.rem(row, period);
    Value isDiagonal = b.truth(true);
    for (unsigned dim = 1; dim < shape.size(); ++dim)
      isDiagonal = b.both(b.equal(b.getLoopIndex(dim), row), isDiagonal);
    return b.select(isDiagonal, value, old.front());
  })};
}
