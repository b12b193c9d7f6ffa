//===- Payload.cpp - A linalg op's body at one point ----------------------===//

#include "Target/CPU/Tensors/Payload.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

void nsa::readInputs(CodeBuilder &b, linalg::LinalgOp op,
                     ArrayRef<Value> position, IRMapping &mapping) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    auto isAwaited = [&](unsigned loop) {
      return !position[loop] && map.isFunctionOfDim(loop);
    };
    if (!op.payloadUsesValueFromOperand(input) ||
        mapping.contains(op.getMatchingBlockArgument(input)) ||
        llvm::any_of(llvm::seq(op.getNumLoops()), isAwaited))
      continue;
    Value element = input->get();
    if (!op.isScalar(input))
      element = tensor::ExtractOp::create(
          b, element, *affine::expandAffineMap(b, b.getLoc(), map, position));
    mapping.map(op.getMatchingBlockArgument(input), element);
  }
}

SmallVector<Value> nsa::buildPayload(CodeBuilder &b, linalg::LinalgOp op,
                                     ArrayRef<Value> position,
                                     IRMapping mapping) {
  readInputs(b, op, position, mapping);
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), position[index.getDim()]);
    else
      b.clone(inner, mapping);
  }
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}
