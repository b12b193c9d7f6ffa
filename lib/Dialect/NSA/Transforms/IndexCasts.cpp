//===- IndexCasts.cpp - Index casts that lose bits ------------------------===//

#include "Dialect/NSA/Transforms/IndexCasts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

void nsa::splitNarrowingIndexCasts(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
      return;
    Value result = op->getResult(0);
    Type type = result.getType();
    auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
    if (!element || element.getWidth() >= 64 || isa<BaseMemRefType>(type))
      return;
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    Type wide = builder.getI64Type();
    auto shaped = dyn_cast<ShapedType>(type);
    result.setType(shaped ? shaped.clone(wide) : wide);
    auto narrow = arith::TruncIOp::create(builder, op->getLoc(), type, result);
    result.replaceAllUsesExcept(narrow, narrow);
  });
}
