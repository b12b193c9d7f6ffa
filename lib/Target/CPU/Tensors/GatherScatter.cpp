//===- GatherScatter.cpp - Gather and scatter, element by element ---------===//

#include "Target/CPU/Tensors/GatherScatter.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/IR/Checks.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Relates a `whole` tensor to the stack of its slices that `indices` select.
class Slices {
public:
  Slices(TensorBuilder &b, Value whole, Value indices,
         ArrayRef<int64_t> indexedDims, RankedTensorType stack)
      : b(b), whole(whole), indices(indices), indexedDims(indexedDims),
        rank(cast<TensorType>(whole.getType()).getRank()),
        batchRank(cast<TensorType>(indices.getType()).getRank() - 1),
        keepsUnitDims(stack.getRank() == batchRank + rank) {}

  Values getStackShape() {
    Values shape;
    for (int64_t dim = 0; dim < batchRank; ++dim)
      shape.push_back(b.createOrFold<tensor::DimOp>(indices, dim));
    for (int64_t dim = 0; dim < rank; ++dim)
      if (!llvm::is_contained(indexedDims, dim))
        shape.push_back(b.createOrFold<tensor::DimOp>(whole, dim));
      else if (keepsUnitDims)
        shape.push_back(b.index(1));
    return shape;
  }

  /// Where an element of the stack lies in the whole.
  Values locate(ValueRange inStack) {
    Values position, inIndices(inStack.take_front(batchRank));
    inStack = inStack.drop_front(batchRank);
    inIndices.emplace_back();
    for (int64_t dim = 0; dim < rank; ++dim) {
      const int64_t *indexed = llvm::find(indexedDims, dim);
      if (indexed == indexedDims.end()) {
        position.push_back(inStack.front());
      } else {
        inIndices.back() = b.index(indexed - indexedDims.begin());
        position.push_back(getValueOrCreateCastToIndexLike(
            b, b.getLoc(), b.getIndexType(),
            tensor::ExtractOp::create(b, indices, inIndices)));
      }
      if (indexed == indexedDims.end() || keepsUnitDims)
        inStack = inStack.drop_front();
    }
    return position;
  }

private:
  TensorBuilder &b;
  Value whole, indices;
  ArrayRef<int64_t> indexedDims;
  int64_t rank, batchRank;
  bool keepsUnitDims;
};
} // namespace

static void expandGather(tensor::GatherOp op) {
  TensorBuilder b(op);
  Slices slices(b, op.getSource(), op.getIndices(), op.getGatherDims(),
                op.getType());
  Values shape = slices.getStackShape();
  Value stack = b.createEmpty(Shape(shape.begin(), shape.end()),
                              op.getType().getElementType());
  stack = b.createGeneric({}, Indexed(stack), [&](ValueRange) -> Value {
    Values position = llvm::map_to_vector(
        llvm::seq<unsigned>(shape.size()),
        [&](unsigned loop) { return b.getLoopIndex(loop); });
    return tensor::ExtractOp::create(b, op.getSource(),
                                     slices.locate(position));
  });
  op.replaceAllUsesWith(b.castTensor(stack, op.getType()));
  op.erase();
}

static void expandScatter(tensor::ScatterOp op) {
  TensorBuilder b(op);
  Slices slices(b, op.getDest(), op.getIndices(), op.getScatterDims(),
                op.getSource().getType());
  Values shape = slices.getStackShape();
  for (auto [dim, expected] : llvm::enumerate(shape)) {
    Value found = b.createOrFold<tensor::DimOp>(op.getSource(), dim);
    buildCheck(b, op, b.equal(found, expected),
               "expected dimension " + Twine(dim) +
                   " of operand #0 to be {}, but found {}",
               {expected, found});
  }
  auto store = [&](OpBuilder &, Location, ValueRange position,
                   ValueRange dest) -> Values {
    Value element = tensor::ExtractOp::create(b, op.getSource(), position);
    return {tensor::InsertOp::create(b, element, dest.front(),
                                     slices.locate(position))};
  };
  Values zeros(shape.size(), b.index(0)), ones(shape.size(), b.index(1));
  op->replaceAllUsesWith(scf::buildLoopNest(b, op.getLoc(), zeros, shape, ones,
                                            op.getDest(), store)
                             .results);
  op.erase();
}

void nsa::expandGatherAndScatter(Operation *root) {
  root->walk(expandGather);
  root->walk(expandScatter);
}
