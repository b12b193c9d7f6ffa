//===- Product.cpp - A dot as a batch of matrix products ------------------===//

#include "Target/CPU/Matrices/Product.h"

#include "Support/Elements.h"
#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Loops/Threads.h"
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
  product.extents = extents;
  for (int loop = 0; loop < int(extents.size()); ++loop)
    product.members.push_back({loop});
  for (AffineMap map : {product.maps[0], product.maps[1]}) {
    for (unsigned dim = 1; dim < map.getNumResults(); ++dim) {
      auto outer = dyn_cast<AffineDimExpr>(map.getResult(dim - 1));
      auto inner = dyn_cast<AffineDimExpr>(map.getResult(dim));
      if (outer && inner)
        product.mergeLoops(b, outer.getPosition(), inner.getPosition());
    }
  }
  product.chooseLoops(b);
  if (product.mLoop == Matrix::kAbsent && product.nLoop == Matrix::kAbsent)
    return std::nullopt;
  return product;
}

/// Merges `outer` into `inner`, if each factor that has one has both, densely.
void Product::mergeLoops(CodeBuilder &b, int outer, int inner) {
  int parallelLoops = op.getNumLoops();
  if ((outer < parallelLoops) != (inner < parallelLoops))
    return;
  SmallVector<ReassociationIndices> groups[2];
  std::optional<unsigned> dims[2];
  for (int side : {0, 1}) {
    dims[side] = maps[side].getResultPosition(b.getAffineDimExpr(outer));
    auto next = maps[side].getResultPosition(b.getAffineDimExpr(inner));
    if (!dims[side] && !next)
      continue;
    if (!dims[side] || next != *dims[side] + 1)
      return;
    auto type = cast<MemRefType>(buffers[side].getType());
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      if (dim != *next)
        groups[side].emplace_back();
      groups[side].back().push_back(dim);
    }
    // The other sizes of an empty buffer may have any product.
    ArrayRef<int64_t> sizes = type.getShape().slice(*dims[side], 2);
    if (!memref::CollapseShapeOp::isGuaranteedCollapsible(type, groups[side]) ||
        (ShapedType::isStaticShape(sizes) && countElements(sizes) > INT64_MAX))
      return;
  }
  for (int side : {0, 1}) {
    if (!dims[side])
      continue;
    buffers[side] =
        memref::CollapseShapeOp::create(b, buffers[side], groups[side]);
    maps[side] = maps[side].dropResult(*dims[side]);
  }
  members[inner].insert(members[inner].begin(), members[outer].begin(),
                        members[outer].end());
  members[outer].clear();
}

Values Product::getExtents(ArrayRef<int> loops) const {
  return llvm::map_to_vector(loops, [&](int loop) { return extents[loop]; });
}

void Product::chooseLoops(CodeBuilder &b) {
  int parallelLoops = op.getNumLoops();
  Values lengths = llvm::map_to_vector(members, [&](ArrayRef<int> loops) {
    return b.product(getExtents(loops));
  });
  auto getLength = [&](int loop) {
    return loop == Matrix::kAbsent
               ? 1
               : getConstantIntValue(lengths[loop]).value_or(INT64_MAX);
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
    if (members[loop].empty())
      continue;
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
  m = mLoop == Matrix::kAbsent ? Size(1) : Size(lengths[mLoop]);
  n = nLoop == Matrix::kAbsent ? Size(1) : Size(lengths[nLoop]);
  k = lengths[kLoop];
  for (int loop = 0; loop < int(extents.size()); ++loop) {
    if (members[loop].empty() ||
        llvm::is_contained({mLoop, nLoop, kLoop}, loop))
      continue;
    (loop < parallelLoops ? batchLoops : layerLoops).push_back(loop);
    (loop < parallelLoops ? batchExtents : layerExtents)
        .push_back(lengths[loop]);
  }
}

static Values applyMap(CodeBuilder &b, AffineMap map, ValueRange position) {
  return Values(*affine::expandAffineMap(b, b.getLoc(), map, position));
}

std::pair<Matrix, Matrix> Product::getFactors(CodeBuilder &b, ValueRange batch,
                                              ValueRange layer) const {
  Values origin(extents.size(), b.index(0));
  for (auto [loop, index] : llvm::zip(batchLoops, batch))
    origin[loop] = index;
  for (auto [loop, index] : llvm::zip(layerLoops, layer))
    origin[loop] = index;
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

void Product::setIndices(CodeBuilder &b, ArrayRef<int> loops, Value number,
                         Values &position) const {
  for (auto [loop, digit] :
       llvm::zip_equal(loops, delinearize(b, number, getExtents(loops))))
    position[loop] = digit;
}

void Product::forEachRun(CodeBuilder &b, int loop, Value first,
                         const Size &count, Values &origin,
                         function_ref<void(Size, Size)> body) const {
  if (loop != Matrix::kAbsent)
    origin[loop] = first;
  if (loop == Matrix::kAbsent || members[loop].size() == 1)
    return body(0, count);
  Value length = b.max(extents[loop], 1), end = b.add(first, count);
  b.repeat(b.div(first, length), b.ceilDiv(end, length), [&](Value run) {
    Value start = b.mul(run, length), begin = b.max(start, first);
    setIndices(b, ArrayRef(members[loop]).drop_back(), run, origin);
    origin[loop] = b.sub(begin, start);
    body(b.sub(begin, first), b.sub(b.min(b.add(start, length), end), begin));
  });
}

void Product::finish(CodeBuilder &b, ValueRange batch, const Matrix &sums,
                     Value row, Value column) const {
  Values origin(op.getNumLoops(), b.index(0));
  for (auto [loop, index] : llvm::zip_equal(batchLoops, batch))
    setIndices(b, members[loop], index, origin);
  forEachRun(b, mLoop, row, sums.rows, origin, [&](Size top, Size rows) {
    forEachRun(b, nLoop, column, sums.columns, origin,
               [&](Size left, Size columns) {
                 finishRuns(b, origin, sums.slice(b, top, left, rows, columns));
               });
  });
}

void Product::finishRuns(CodeBuilder &b, ValueRange origin,
                         const Matrix &sums) const {
  // The inner loop follows the rows of the result.
  bool isTransposed = nLoop < mLoop;
  Values sizes = {b.index(sums.rows), b.index(sums.columns)};
  if (isTransposed)
    std::swap(sizes[0], sizes[1]);
  buildPlainNest(b, sizes, [&](ValueRange inTile) {
    Value i = inTile[isTransposed], j = inTile[!isTransposed];
    Values position(origin);
    if (mLoop != Matrix::kAbsent)
      position[mLoop] = b.add(i, origin[mLoop]);
    if (nLoop != Matrix::kAbsent)
      position[nLoop] = b.add(j, origin[nLoop]);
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
