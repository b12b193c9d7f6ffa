//===- Transposition.cpp - Transposing in squares -------------------------===//

#include "Target/CPU/Matrices/Transposition.h"

#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Matrices/Matrix.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kTransposedTile = 64;

bool nsa::isTransposition(linalg::LinalgOp op) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      op.getNumLoops() < 2 || !op.isAllParallelLoops() ||
      !llvm::hasSingleElement(*op.getBlock()) ||
      op.getBlock()->front().getOperand(0) != op.getBlock()->getArgument(0))
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  return maps[0].isPermutation() && maps[1].isPermutation() &&
         maps[0].getResults().back() != maps[1].getResults().back();
}

void nsa::expandTransposition(linalg::LinalgOp op) {
  if (!op.hasPureBufferSemantics() || !isTransposition(op))
    return;
  Type type = getElementTypeOrSelf(op->getOperand(0));
  if (!type.isIntOrFloat() ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()) ||
      !cast<MemRefType>(op->getOperand(1).getType()).isLastDimUnitStride())
    return;
  CodeBuilder b(op);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned last = op.getNumLoops() - 1;
  unsigned rowLoop = maps[0].getDimPosition(last);
  unsigned columnLoop = maps[1].getDimPosition(last);
  Values extents = llvm::map_to_vector(
      op.createLoopRanges(b, op.getLoc()),
      [&](const Range &range) { return b.index(range.size); });
  Values tiles = extents;
  for (unsigned loop : {rowLoop, columnLoop})
    tiles[loop] = b.ceilDiv(extents[loop], kTransposedTile);

  buildPlainNest(b, tiles, [&](ValueRange tile) {
    Values first(tile), sizes = extents;
    for (unsigned loop : {rowLoop, columnLoop}) {
      first[loop] = b.mul(tile[loop], kTransposedTile);
      sizes[loop] = b.min(b.sub(extents[loop], first[loop]), kTransposedTile);
    }
    auto getTile = [&](unsigned operand) {
      auto findDim = [&](unsigned loop) {
        return int(*maps[operand].getResultPosition(b.getAffineDimExpr(loop)));
      };
      return Matrix{op->getOperand(operand),
                    applyPermutationMap<Value>(maps[operand], first),
                    findDim(rowLoop),
                    findDim(columnLoop),
                    sizes[rowLoop],
                    sizes[columnLoop],
                    type};
    };
    Matrix source = getTile(0), target = getTile(1);
    readRows(b, source, source.rows, source.columns, kTransposedTile,
             [&](Value value, Value row, Value column) {
               target.store(b, value, row, column);
             });
  });
  op.erase();
}
