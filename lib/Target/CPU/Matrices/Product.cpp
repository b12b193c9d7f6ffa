//===- Product.cpp - A dot as a batch of matrix products ------------------===//

#include "Target/CPU/Matrices/Product.h"

#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Matrices/MicroKernel.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

/// With this few columns the product is better computed transposed.
static constexpr int64_t kFewColumns = 8;

/// The extents of the loops that `dot` sums over.
static Values getSummedExtents(CodeBuilder &b, cpu::DotOp dot) {
  AffineMap map = dot.getLhsMap();
  return llvm::map_to_vector(
      llvm::seq<unsigned>(dot.getPosition().size(), map.getNumDims()),
      [&](unsigned loop) {
        return b.createOrFold<memref::DimOp>(
            dot.getLhs(), *map.getResultPosition(b.getAffineDimExpr(loop)));
      });
}

std::optional<Product> Product::match(CodeBuilder &b, linalg::GenericOp op,
                                      cpu::DotOp dot) {
  if (!op.hasPureBufferSemantics() || !op.isAllParallelLoops() ||
      !llvm::all_of(op.getBody()->without_terminator(), [&](Operation &inner) {
        return isMemoryEffectFree(&inner) || &inner == dot ||
               isa<memref::LoadOp>(inner);
      }))
    return std::nullopt;
  // Folding turns the index of a loop that runs once into a constant.
  SmallVector<AffineExpr> loops;
  for (Value index : dot.getPosition()) {
    auto loop = index.getDefiningOp<linalg::IndexOp>();
    if (!loop && !matchPattern(index, m_Zero()))
      return std::nullopt;
    AffineExpr expr =
        loop ? b.getAffineDimExpr(loop.getDim()) : b.getAffineConstantExpr(0);
    if (loop && llvm::is_contained(loops, expr))
      return std::nullopt;
    loops.push_back(expr);
  }
  if (op->isAncestor(dot.getLhs().getParentBlock()->getParentOp()) ||
      op->isAncestor(dot.getRhs().getParentBlock()->getParentOp()))
    return std::nullopt;

  Values extents = llvm::map_to_vector(
      cast<linalg::LinalgOp>(*op).createLoopRanges(b, op.getLoc()),
      [&](const Range &range) { return b.index(range.size); });
  for (Value extent : getSummedExtents(b, dot)) {
    loops.push_back(b.getAffineDimExpr(extents.size()));
    extents.push_back(extent);
  }
  auto renumber = AffineMap::get(extents.size(), 0, loops, b.getContext());
  Product product(op, dot);
  product.type = dot.getType();
  product.buffers[0] = dot.getLhs();
  product.buffers[1] = dot.getRhs();
  product.maps[0] = dot.getLhsMap().compose(renumber);
  product.maps[1] = dot.getRhsMap().compose(renumber);
  product.chooseLoops(extents);
  if (product.mLoop == Matrix::kAbsent && product.nLoop == Matrix::kAbsent)
    return std::nullopt;
  return product;
}

void Product::chooseLoops(ArrayRef<Value> extents) {
  int parallelLoops = op.getNumLoops();
  auto getLength = [&](int loop) {
    return loop == Matrix::kAbsent
               ? 1
               : getConstantIntValue(extents[loop]).value_or(INT64_MAX);
  };
  // A loop along a factor's rows wins unless it is short, and then a long one.
  auto rate = [&](int loop) {
    constexpr int64_t kLongEnough = 32;
    bool isDense = llvm::any_of(maps, [&](AffineMap map) {
      return map.getResults().back() == getAffineDimExpr(loop, op.getContext());
    });
    return std::pair(isDense && getLength(loop) >= kLongEnough,
                     getLength(loop));
  };
  auto offer = [&](int &chosen, int loop) {
    if (chosen == Matrix::kAbsent || rate(loop) >= rate(chosen))
      chosen = loop;
  };
  kLoop = Matrix::kAbsent;
  for (int loop = 0; loop < int(extents.size()); ++loop) {
    bool isLeft = maps[0].isFunctionOfDim(loop);
    if (loop >= parallelLoops)
      offer(kLoop, loop);
    else if (isLeft != maps[1].isFunctionOfDim(loop))
      offer(isLeft ? mLoop : nLoop, loop);
  }

  // Vectors run along N, so that should be the later dimension of the result.
  bool swaps = std::min(getLength(mLoop), getLength(nLoop)) <= kFewColumns
                   ? getLength(nLoop) < getLength(mLoop)
                   : nLoop < mLoop;
  if (swaps) {
    std::swap(mLoop, nLoop);
    std::swap(buffers[0], buffers[1]);
    std::swap(maps[0], maps[1]);
  }
  m = mLoop == Matrix::kAbsent ? Size(1) : Size(extents[mLoop]);
  n = nLoop == Matrix::kAbsent ? Size(1) : Size(extents[nLoop]);
  k = extents[kLoop];
  for (int loop = 0; loop < int(extents.size()); ++loop) {
    if (llvm::is_contained({mLoop, nLoop, kLoop}, loop))
      continue;
    (loop < parallelLoops ? batchLoops : layerLoops).push_back(loop);
    (loop < parallelLoops ? batchExtents : layerExtents)
        .push_back(extents[loop]);
  }
}

Values Product::getOrigin(CodeBuilder &b, ValueRange batch,
                          ValueRange layer) const {
  Values origin(maps[0].getNumDims(), b.index(0));
  for (auto [loop, index] : llvm::zip(batchLoops, batch))
    origin[loop] = index;
  for (auto [loop, index] : llvm::zip(layerLoops, layer))
    origin[loop] = index;
  return origin;
}

static Values applyMap(CodeBuilder &b, AffineMap map, ValueRange position) {
  return Values(*affine::expandAffineMap(b, b.getLoc(), map, position));
}

std::pair<Matrix, Matrix> Product::getFactors(CodeBuilder &b, ValueRange batch,
                                              ValueRange layer) const {
  Values origin = getOrigin(b, batch, layer);
  auto findDim = [&](int side, int loop) {
    return loop == Matrix::kAbsent
               ? loop
               : int(*maps[side].getResultPosition(b.getAffineDimExpr(loop)));
  };
  return {{buffers[0], applyMap(b, maps[0], origin), findDim(0, mLoop),
           findDim(0, kLoop), m, k, type},
          {buffers[1], applyMap(b, maps[1], origin), findDim(1, kLoop),
           findDim(1, nLoop), k, n, type}};
}

void Product::finish(CodeBuilder &b, ValueRange batch, const Matrix &sums,
                     Value row, Value column) const {
  // The inner loop follows the rows of the result.
  bool isTransposed = nLoop < mLoop;
  Values extents = {b.index(sums.rows), b.index(sums.columns)};
  if (isTransposed)
    std::swap(extents[0], extents[1]);
  buildPlainNest(b, extents, [&](ValueRange inTile) {
    Value i = inTile[isTransposed], j = inTile[!isTransposed];
    Values position = getOrigin(b, batch, {});
    position.truncate(op.getNumLoops());
    if (mLoop != Matrix::kAbsent)
      position[mLoop] = b.add(i, row);
    if (nLoop != Matrix::kAbsent)
      position[nLoop] = b.add(j, column);
    auto locate = [&](OpOperand &operand) {
      return applyMap(b, op.getMatchingIndexingMap(&operand), position);
    };

    IRMapping mapping;
    mapping.map(dot.getResult(), sums.load(b, i, j));
    for (OpOperand &operand : op->getOpOperands())
      if (op.payloadUsesValueFromOperand(&operand))
        mapping.map(
            op.getMatchingBlockArgument(&operand),
            op.isScalar(&operand)
                ? operand.get()
                : memref::LoadOp::create(b, operand.get(), locate(operand)));
    for (Operation &inner : op.getBody()->without_terminator()) {
      if (auto index = dyn_cast<linalg::IndexOp>(inner))
        mapping.map(index.getResult(), position[index.getDim()]);
      else if (&inner != dot)
        b.clone(inner, mapping);
    }
    for (OpOperand &output : op.getDpsInitsMutable())
      memref::StoreOp::create(
          b, mapping.lookupOrDefault(op.getMatchingYieldValue(&output)->get()),
          output.get(), locate(output));
  });
}

void nsa::expandToLoops(cpu::DotOp dot) {
  CodeBuilder b(dot);
  Values ends = getSummedExtents(b, dot);
  Type type = dot.getType();
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
  auto addProduct = [&](OpBuilder &, Location, ValueRange summed,
                        ValueRange total) -> Values {
    Values position(dot.getPosition());
    llvm::append_range(position, summed);
    auto load = [&](Value buffer, AffineMap map) {
      return Matrix{buffer,
                    applyMap(b, map, position),
                    Matrix::kAbsent,
                    Matrix::kAbsent,
                    1,
                    1,
                    type}
          .load(b, 0, 0);
    };
    Value lhs = load(dot.getLhs(), dot.getLhsMap());
    Value product =
        vector::makeArithReduction(b, b.getLoc(), vector::CombiningKind::MUL,
                                   lhs, load(dot.getRhs(), dot.getRhsMap()));
    return {cpu::CombineOp::create(b, vector::CombiningKind::ADD, total[0],
                                   product)};
  };
  Values zeros(ends.size(), b.index(0)), ones(ends.size(), b.index(1));
  dot->replaceAllUsesWith(
      scf::buildLoopNest(b, b.getLoc(), zeros, ends, ones, zero, addProduct)
          .results);
  dot.erase();
}
