//===- FeedsRepeat.cpp - The definition of feeds-repeat -------------------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

Values FeedsRepeatOp::lowerToLinalg(TensorBuilder &b, IRShapeEvaluator &sizes) {
  Shape shape = sizes.getResultShape();
  Value zeros = b.createZeros(shape, getElementTypeOrSelf(getFeeds()));
  Size feeds = sizes.getOperandShape(getFeedsMutable()).front();
  if (feeds.known == 0)
    return {zeros};

  auto repeatFeed = [&](Value feed, ValueRange state) -> Values {
    Value y = state[0], firstRow = state[1];
    Size count =
        sizes.readEntry(getTimesMutable().getOperandNumber(), Size(feed));
    Value rows = b.extractRows(y, firstRow, count);
    Indexed row(b.extractRow(getFeeds(), feed),
                llvm::to_vector(llvm::seq<int>(1, shape.size())));
    Value copies = b.createGeneric(row, Indexed(rows), [](ValueRange elements) {
      return elements.front();
    });
    return {b.putBack(copies, rows), b.add(firstRow, count)};
  };
  return {b.loop(0, feeds, {zeros, b.index(0)}, repeatFeed).front()};
}
