//===- Normalize.cpp - Plainer forms of upstream ops ----------------------===//

#include "Target/CPU/Tensors/Normalize.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Dialect/NSA/Utils/Expansions.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nsa;

/// Upstream's pattern mishandles a scalar condition, and picking a whole tensor
/// needs no loop.
static void convertScalarSelect(arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      isa<TensorType>(op.getCondition().getType()))
    return;
  CodeBuilder b(op);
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

/// Unlike a splat, a fill fuses into its users.
static void convertSplat(tensor::SplatOp op) {
  CodeBuilder b(op);
  Value empty = tensor::EmptyOp::create(b, op.getType(), op.getDynamicSizes());
  op->replaceAllUsesWith(linalg::FillOp::create(b, op.getInput(), empty));
  op.erase();
}

/// No upstream pass turns a softmax into loops.
static void decomposeSoftmax(linalg::SoftmaxOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  // The parts take the input's type for the destination's.
  CodeBuilder b(op);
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

/// Upstream bufferizes no bitcast of a tensor.
static void convertBitcast(tensor::BitcastOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  if (!type)
    return;
  TensorBuilder b(op);
  Type element = op.getType().getElementType();
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), op.getSource()), element);
  // arith knows only signless integers, which is all that LLVM has.
  auto toSignless = [&](Type type) {
    return type.isInteger() ? b.getIntegerType(type.getIntOrFloatBitWidth())
                            : type;
  };
  auto rename = [&](Value value, Type type) {
    return value.getType() == type
               ? value
               : UnrealizedConversionCastOp::create(b, type, value)
                     .getResult(0);
  };
  Value result = b.createGeneric(
      Indexed(op.getSource()), Indexed(empty), [&](ValueRange old) {
        Value bits = rename(old[0], toSignless(old[0].getType()));
        return rename(
            b.createOrFold<arith::BitcastOp>(toSignless(element), bits),
            element);
      });
  op.replaceAllUsesWith(b.castTensor(result, op.getType()));
  op.erase();
}

/// Upstream lowers a reshape to LLVM only if its sizes are i64.
static void widenShape(tensor::ReshapeOp op) {
  RankedTensorType type = op.getShape().getType();
  if (type.getElementType().isInteger(64) || !type.hasStaticShape() ||
      type.getNumElements() == 0)
    return;
  CodeBuilder b(op);
  Values sizes;
  for (int64_t dim = 0; dim < type.getNumElements(); ++dim)
    sizes.push_back(getValueOrCreateCastToIndexLike(
        b, b.getLoc(), b.getI64Type(),
        b.createOrFold<tensor::ExtractOp>(op.getShape(), b.index(dim))));
  op.getShapeMutable().set(tensor::FromElementsOp::create(b, sizes));
}

/// The positions of the tiled dimensions of `op` among its outer ones.
template <typename OpT>
static SmallVector<int64_t> getOuterPositions(OpT op, int64_t rank) {
  if (op.getOuterDimsPerm().empty())
    return llvm::to_vector(llvm::seq(rank));
  return invertPermutationVector(op.getOuterDimsPerm());
}

/// Upstream's decompositions of this op and the next need static tiles.
static void gatherPacked(linalg::PackOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  TensorBuilder b(op);
  int64_t rank = op.getSourceRank();
  auto readElement = [&](ValueRange) -> Value {
    Values position =
        llvm::map_to_vector(getOuterPositions(op, rank),
                            [&](int64_t loop) { return b.getLoopIndex(loop); });
    Value isInside = b.truth(true);
    for (auto [inner, dim, tile] :
         llvm::enumerate(op.getInnerDimsPos(), op.getMixedTiles())) {
      Value start = b.mul(position[dim], b.index(tile));
      position[dim] = b.add(start, b.getLoopIndex(rank + inner));
      if (!op.getPaddingValue())
        continue;
      Value size = b.createOrFold<tensor::DimOp>(op.getSource(), dim);
      isInside = b.both(b.less(position[dim], size), isInside);
      position[dim] = b.min(position[dim], b.sub(size, 1));
    }
    Value element = tensor::ExtractOp::create(b, op.getSource(), position);
    return op.getPaddingValue()
               ? b.select(isInside, element, op.getPaddingValue())
               : element;
  };
  op->replaceAllUsesWith(
      ValueRange(b.createGeneric({}, Indexed(op.getDest()), readElement)));
  op.erase();
}

static void gatherUnpacked(linalg::UnPackOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  TensorBuilder b(op);
  int64_t rank = op.getDestRank();
  auto readElement = [&](ValueRange) -> Value {
    SmallVector<int64_t> outer = getOuterPositions(op, rank);
    Values position(rank);
    for (int64_t dim = 0; dim < rank; ++dim)
      position[outer[dim]] = b.getLoopIndex(dim);
    for (auto [dim, tile] :
         llvm::zip_equal(op.getInnerDimsPos(), op.getMixedTiles())) {
      Value index = position[outer[dim]], size = b.max(b.index(tile), 1);
      position[outer[dim]] = b.div(index, size);
      position.push_back(b.rem(index, size));
    }
    return tensor::ExtractOp::create(b, op.getSource(), position);
  };
  op->replaceAllUsesWith(
      ValueRange(b.createGeneric({}, Indexed(op.getDest()), readElement)));
  op.erase();
}

/// Which dimensions of a slice each one that it keeps stands for; none if it is
/// plain which ones it drops. Otherwise tensor and memref ops may each pick
/// another dimension of size 1.
template <typename OpT>
static SmallVector<ReassociationIndices> groupAmbiguousDims(OpT op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  SmallVector<ReassociationIndices> groups;
  if (dropped.none() ||
      llvm::count(op.getStaticSizes(), 1) == int64_t(dropped.count()))
    return groups;
  int firstKept = dropped.find_first_unset();
  for (int dim = 0; dim < int(dropped.size()); ++dim) {
    if (dim == 0 || (dim > firstKept && !dropped[dim]))
      groups.emplace_back();
    groups.back().push_back(dim);
  }
  return groups;
}

static void extractAtFullRank(tensor::ExtractSliceOp op) {
  SmallVector<ReassociationIndices> groups = groupAmbiguousDims(op);
  if (groups.empty())
    return;
  CodeBuilder b(op);
  Value slice =
      tensor::ExtractSliceOp::create(b, op.getSource(), op.getMixedOffsets(),
                                     op.getMixedSizes(), op.getMixedStrides());
  op->replaceAllUsesWith(
      tensor::CollapseShapeOp::create(b, op.getType(), slice, groups));
  op.erase();
}

template <typename OpT>
static void insertAtFullRank(OpT op) {
  SmallVector<ReassociationIndices> groups = groupAmbiguousDims(op);
  if (groups.empty())
    return;
  CodeBuilder b(op);
  if (isa<scf::InParallelOp>(op->getParentOp()))
    b.setInsertionPoint(op->getParentOp());
  op.getSourceMutable().set(tensor::ExpandShapeOp::create(
      b, op.getSourceType().clone(op.getStaticSizes()), op.getSource(), groups,
      op.getMixedSizes()));
}

Value nsa::avoidDynamicExpansion(RewriterBase &rewriter,
                                 tensor::ExpandShapeOp op) {
  auto isDynamic = [&](int64_t dim) { return op.getType().isDynamicDim(dim); };
  if (llvm::all_of(op.getReassociationIndices(), [&](ArrayRef<int64_t> group) {
        return llvm::count_if(group, isDynamic) < 2;
      }))
    return op;
  rewriter.setInsertionPoint(op);
  // Upstream lowers a reshape to LLVM only if its sizes are integers.
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      rewriter, op.getLoc(), op.getMixedOutputShape());
  for (Value &size : sizes)
    size = arith::IndexCastOp::create(rewriter, op.getLoc(),
                                      rewriter.getI64Type(), size);
  Value shape = tensor::FromElementsOp::create(rewriter, op.getLoc(), sizes);
  return rewriter.replaceOpWithNewOp<tensor::ReshapeOp>(op, op.getType(),
                                                        op.getSrc(), shape);
}

/// Bufferization takes 0 times a dynamic size for a static 0, which the
/// verifier then refuses.
static void replaceEmptyCollapse(tensor::CollapseShapeOp op) {
  if (!llvm::is_contained(op.getSrcType().getShape(), 0))
    return;
  CodeBuilder b(op);
  Values sizes;
  for (auto [size, group] :
       llvm::zip(op.getType().getShape(), op.getReassociationIndices()))
    if (ShapedType::isDynamic(size))
      sizes.push_back(b.product(llvm::map_to_vector(group, [&](int64_t dim) {
        return b.createOrFold<tensor::DimOp>(op.getSrc(), dim);
      })));
  op.getResult().replaceAllUsesWith(
      tensor::EmptyOp::create(b, op.getType(), sizes));
  op.erase();
}

void nsa::normalizeUpstreamOps(Operation *root) {
  root->walk(convertBitcast);
  root->walk(widenShape);
  root->walk(gatherPacked);
  root->walk(gatherUnpacked);
  root->walk(extractAtFullRank);
  root->walk(insertAtFullRank<tensor::InsertSliceOp>);
  root->walk(insertAtFullRank<tensor::ParallelInsertSliceOp>);
  root->walk(replaceEmptyCollapse);
  root->walk(convertScalarSelect);
  root->walk(convertSplat);
  root->walk(decomposeSoftmax);
  IRRewriter rewriter(root->getContext());
  root->walk([&](tensor::ExpandShapeOp op) {
    inlineStaticSizes(op, op.getStaticOutputShape());
    avoidDynamicExpansion(rewriter, op);
  });
}
