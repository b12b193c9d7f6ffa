//===- Normalize.cpp - Plainer forms of upstream ops ----------------------===//

#include "CPU/Tensors/Normalize.h"

#include "CPU/IndexBuilder.h"
#include "Conversion/NSAToLinalg/Lowering.h"
#include "Dialect/NSA/Transforms/IndexCasts.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

/// Upstream's pattern mishandles a scalar condition, and picking a whole tensor
/// needs no loop.
static void convertScalarSelect(arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      isa<TensorType>(op.getCondition().getType()))
    return;
  IndexBuilder b(op);
  auto yield = [](Value value) {
    return [value](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  op->replaceAllUsesWith(scf::IfOp::create(b, op.getCondition(),
                                           yield(op.getTrueValue()),
                                           yield(op.getFalseValue())));
  op.erase();
}

/// No upstream pass turns a softmax into loops.
static void decomposeSoftmax(linalg::SoftmaxOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  // The parts take the input's type for the destination's.
  IndexBuilder b(op);
  op.getOutputMutable().set(
      b.createOrFold<tensor::CastOp>(op.getInput().getType(), op.getOutput()));
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(b);
  if (failed(results))
    return;
  Value old = op->getResult(0);
  old.replaceAllUsesWith(
      b.createOrFold<tensor::CastOp>(old.getType(), results->front()));
  op.erase();
}

void nsa::normalizeUpstreamOps(Operation *root) {
  splitNarrowingIndexCasts(root);
  root->walk(convertScalarSelect);
  root->walk(decomposeSoftmax);
  IRRewriter rewriter(root->getContext());
  root->walk(
      [&](tensor::ExpandShapeOp op) { avoidDynamicExpansion(rewriter, op); });
}
