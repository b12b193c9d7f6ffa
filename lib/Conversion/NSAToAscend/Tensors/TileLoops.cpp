//===- TileLoops.cpp - What tiling leaves around an op --------------------===//

#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

static void expandAffineOp(Operation *op) {
  using namespace affine;
  if (!isa<AffineApplyOp, AffineMaxOp, AffineMinOp>(op))
    return;
  CodeBuilder b(op);
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  auto values = expandAffineMap(b, b.getLoc(), map, op->getOperands());
  if (!values)
    return;
  Value result = values->front();
  for (Value next : llvm::drop_begin(*values))
    result = isa<AffineMinOp>(op) ? b.min(result, next) : b.max(result, next);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

/// A stream runs one launch at a time. Upstream's rewrite takes no tensors.
static void serializeForall(scf::ForallOp op) {
  auto updates = op.getTerminator().getYieldingOps();
  if (!llvm::all_of(updates, llvm::IsaPred<tensor::ParallelInsertSliceOp>))
    return;
  auto buildBody = [&](OpBuilder &b, Location, ValueRange indices,
                       ValueRange outputs) {
    IRMapping copies;
    copies.map(op.getInductionVars(), indices);
    copies.map(op.getRegionIterArgs(), outputs);
    auto remap = [&](ValueRange values) {
      return llvm::map_to_vector(
          values, [&](Value value) { return copies.lookupOrDefault(value); });
    };
    for (Operation &inner : op.getBody()->without_terminator())
      b.clone(inner, copies);
    // The two ops have the same operands and attributes.
    for (Operation &update : updates) {
      Value output = cast<tensor::ParallelInsertSliceOp>(update).getDest();
      copies.map(output, tensor::InsertSliceOp::create(
                             b, update.getLoc(), output.getType(),
                             remap(update.getOperands()),
                             update.getAttrDictionary().getValue()));
    }
    return remap(op.getRegionIterArgs());
  };
  OpBuilder b(op);
  Values begins = op.getLowerBound(b), ends = op.getUpperBound(b);
  Values steps = op.getStep(b);
  op->replaceAllUsesWith(scf::buildLoopNest(b, op.getLoc(), begins, ends, steps,
                                            op.getOutputs(), buildBody)
                             .results);
  op.erase();
}

void nsa::simplifyTileLoops(Operation *root) {
  root->walk(expandAffineOp);
  root->walk(serializeForall);
}
