//===- Constants.cpp - Constants that a buffer can hold -------------------===//

#include "Target/CPU/Buffers/Constants.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Support/Elements.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::nsa;

bool nsa::isLargeSplat(arith::ConstantOp op) {
  constexpr int64_t kMaxStoredSplat = 1024;
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  auto type = dyn_cast<RankedTensorType>(op.getType());
  return splat && type && type.getElementType().isSignlessIntOrIndexOrFloat() &&
         splat.size() > kMaxStoredSplat;
}

/// Fills a large splat before each user: folding has moved the constant to the
/// top of its function, even from code that never runs.
static void expandSplat(arith::ConstantOp op) {
  if (!isLargeSplat(op))
    return;
  auto splat = cast<SplatElementsAttr>(op.getValue());
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    Operation *user = use.getOwner();
    while (isa<linalg::LinalgOp, scf::InParallelOp>(user->getParentOp()))
      user = user->getParentOp();
    CodeBuilder b(user);
    Value element =
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
    Value empty = tensor::EmptyOp::create(b, op.getType(), ValueRange());
    use.set(linalg::FillOp::create(b, element, empty).getResult(0));
  }
  op.erase();
}

/// Upstream lowers a resource only for some shapes and element types.
static WalkResult spellOutResource(arith::ConstantOp op) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (!resource)
    return WalkResult::advance();
  DenseElementsAttr elements = getDenseElements(resource);
  if (!elements)
    return op.emitOpError("expected the file to hold the elements of ")
           << op.getType() << " as the resource '"
           << resource.getRawHandle().getKey() << "', but found "
           << resource.getData().size() << " bytes";
  op.setValueAttr(elements);
  return WalkResult::advance();
}

LogicalResult nsa::prepareConstants(Operation *root) {
  if (root->walk(spellOutResource).wasInterrupted())
    return failure();
  root->walk(expandSplat);
  return success();
}
