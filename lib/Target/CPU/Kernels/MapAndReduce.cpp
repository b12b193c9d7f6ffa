//===- MapAndReduce.cpp - Ops that both map and reduce --------------------===//

#include "Target/CPU/Kernels/MapAndReduce.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Tensors/Payload.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

SmallVector<Value> nsa::serializeMapAndReduce(linalg::LinalgOp op) {
  CodeBuilder b(op);
  auto extents = llvm::map_to_vector(
      op.createLoopRanges(b, op.getLoc()),
      [&](const Range &range) { return b.index(range.size); });
  Value rowLength = extents.pop_back_val(), zero = b.index(0), one = b.index(1);
  auto isReduced = [&](unsigned output) {
    return op.getRank(op.getDpsInitOperand(output)) < op.getNumLoops();
  };

  auto buildRow = [&](OpBuilder &, Location, ValueRange row,
                      ValueRange outputs) {
    SmallVector<Value> position(row), initial(outputs);
    position.emplace_back();
    IRMapping mapping;
    readInputs(b, op, position, mapping);
    for (auto [output, value] : llvm::enumerate(initial))
      if (isReduced(output))
        value = tensor::ExtractOp::create(b, value, row);

    auto buildPoint = [&](OpBuilder &, Location, Value column,
                          ValueRange carried) {
      position.back() = column;
      for (auto [output, element] : llvm::enumerate(op.getRegionOutputArgs())) {
        if (isReduced(output))
          mapping.map(element, carried[output]);
        else if (!element.use_empty())
          mapping.map(element,
                      tensor::ExtractOp::create(b, carried[output], position)
                          .getResult());
      }
      SmallVector<Value> next = buildPayload(b, op, position, mapping);
      for (auto [output, value] : llvm::enumerate(next))
        if (!isReduced(output))
          value = tensor::InsertOp::create(b, value, carried[output], position);
      scf::YieldOp::create(b, next);
    };
    scf::ValueVector results =
        scf::ForOp::create(b, zero, rowLength, one, initial, buildPoint)
            .getResults();
    for (auto [output, value] : llvm::enumerate(results))
      if (isReduced(output))
        value = tensor::InsertOp::create(b, value, outputs[output], row);
    return results;
  };
  SmallVector<Value> zeros(extents.size(), zero), ones(extents.size(), one);
  SmallVector<Value> results =
      scf::buildLoopNest(b, op.getLoc(), zeros, extents, ones, op.getDpsInits(),
                         buildRow)
          .results;
  op.erase();
  return results;
}
