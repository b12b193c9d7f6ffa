//===- Tiles.cpp - The arithmetic of attention kernels --------------------===//

#include "Target/CPU/Attention/Tiles.h"

#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Matrices/Pairs.h"
#include "Target/CPU/Vectors/FloatMath.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

static MicroKernel chooseMicroKernel(KernelBuilder &b,
                                     const AttentionView &op) {
  MicroKernel kernel = MicroKernel::get(b.target, b.getF32Type());
  // 64 columns would waste much of a head of 80, or of a short sequence.
  if (kernel.vectors > 2)
    kernel.rows = 8, kernel.vectors = 2;
  // The operands are exact in bf16, and probabilities may be rounded to it.
  kernel.takesPairs =
      b.target.multipliesBFloat16 && getElementTypeOrSelf(op.q->get()).isBF16();
  return kernel;
}

AttentionTiles::AttentionTiles(const AttentionView &op, KernelEvaluator &sizes,
                               int64_t chunkRows, int64_t blockKeys,
                               int64_t tileRows)
    : b(sizes.b), sizes(sizes), kernel(chooseMicroKernel(b, op)),
      width(kernel.getColumns()),
      schedule(op, sizes, {chunkRows, blockKeys, tileRows, kernel.rows}),
      sequences(schedule.sequences) {}

//===----------------------------------------------------------------------===//
// Operands and results
//===----------------------------------------------------------------------===//

static Matrix flatten(CodeBuilder &b, Value buffer, bool hasLastDim) {
  auto type = cast<MemRefType>(buffer.getType());
  Values shape =
      llvm::map_to_vector(llvm::seq(type.getRank()), [&](int64_t dim) {
        return b.createOrFold<memref::DimOp>(buffer, dim);
      });
  OpFoldResult columns = b.mixed(hasLastDim ? Size(shape.pop_back_val()) : 1);
  // The rows are left open, as static ones may overflow if there is no column.
  SmallVector<OpFoldResult> flat = {b.product(shape), columns};
  auto flatType = MemRefType::get(
      {ShapedType::kDynamic,
       getConstantIntValue(columns).value_or(ShapedType::kDynamic)},
      type.getElementType());
  Matrix matrix =
      Matrix::of(b, memref::ReinterpretCastOp::create(
                        b, flatType, buffer, b.getIndexAttr(0), flat,
                        ArrayRef<OpFoldResult>{columns, b.getIndexAttr(1)}));
  if (isa<FloatType>(matrix.type))
    matrix.type = b.getF32Type();
  return matrix;
}

Matrix AttentionTiles::readOperand(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Value buffer = bufferization::ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), tensor,
      /*read_only=*/true);
  return flatten(b, buffer, /*hasLastDim=*/type.getRank() > 2);
}

Matrix AttentionTiles::addResult(Type element) {
  Shape shape = sizes.getResultShape(results.size());
  results.push_back(allocateBuffer(b, shape, element));
  return flatten(b, results.back(), /*hasLastDim=*/shape.size() > 2);
}

void AttentionTiles::fillRows(const Matrix &result, const Size &first,
                              double value) {
  Value element = arith::ConstantOp::create(
      b, isa<FloatType>(result.type)
             ? TypedAttr(b.getFloatAttr(result.type, value))
             : b.getIntegerAttr(result.type, int64_t(value)));
  Value rows = b.select(b.equal(result.columns, 0), b.index(0),
                        b.sub(result.rows, first));
  buildPlainNest(b, {rows, b.index(result.columns)}, [&](ValueRange at) {
    result.store(b, element, b.add(at[0], first), at[1]);
  });
}

Values AttentionTiles::getResultTensors() {
  return llvm::map_to_vector(results, [&](Value buffer) -> Value {
    return bufferization::ToTensorOp::create(
        b, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
        /*restrict=*/true, /*writable=*/true);
  });
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

void AttentionTiles::writeRow(const Matrix &sums, Value row,
                              const Matrix &result, Value resultRow,
                              Value factor) {
  copyRow(b, sums.slice(b, row, 0, 1, result.columns),
          result.slice(b, resultRow, 0, 1, result.columns), kernel.lanes,
          factor);
}

void AttentionTiles::forEachVector(const Size &begin, const Size &end,
                                   function_ref<void(Value)> body) {
  auto visitGroup = [&](Value column) {
    for (int64_t lane = 0; lane < width; lane += kernel.lanes)
      body(b.add(column, lane));
  };
  b.repeat(begin, end, visitGroup, width);
}

void AttentionTiles::addVector(const Matrix &matrix, Value vector,
                               const Size &row, const Size &column) {
  matrix.store(b, addNumbers(b, vector, loadVector(matrix, row, column)), row,
               column);
}

void AttentionTiles::zeroRows(const Matrix &matrix, const Size &rows,
                              const Size &columns) {
  Value zeros = spread(constant(0));
  b.repeat(0, rows, [&](Value row) {
    forEachVector(0, columns,
                  [&](Value column) { matrix.store(b, zeros, row, column); });
  });
}

//===----------------------------------------------------------------------===//
// Packing
//===----------------------------------------------------------------------===//

void AttentionTiles::packKeys(const PackedRows &target, const QueryChunk &chunk,
                              const KeyRange &block) {
  target.pack(thread, block.keys, [&](Value key) {
    return schedule.locateKey(chunk, b.add(block.first, key));
  });
}

void AttentionTiles::packTile(const PackedRows &target, const RowTile &tile) {
  target.pack(thread, tile.rows,
              [&](Value row) { return tile.get(b, RowList::InOperand, row); });
}

void AttentionTiles::allocatePairs() {
  // The left factor has rows or keys down its side, and may lie transposed.
  int64_t side = std::max(schedule.limits.blockKeys, schedule.limits.tileRows);
  if (kernel.takesPairs)
    leftPairs = schedule.allocate(side + kernel.rows, side, {}, b.getI32Type());
}

AttentionTiles::Prefetches AttentionTiles::getNextKeys(const Matrix &operand,
                                                       const QueryChunk &chunk,
                                                       const KeyBlock &block,
                                                       const RowTile &tile) {
  return {b.select(b.equal(tile.next.rows, 0), block.next.keys, b.index(0)),
          [this, operand, chunk, first = block.next.first](Value key) {
            operand.prefetchRow(b,
                                schedule.locateKey(chunk, b.add(first, key)));
          }};
}

AttentionTiles::Prefetches AttentionTiles::getNextRows(const Matrix &matrix,
                                                       RowList::Field number,
                                                       const RowTile &tile) {
  return {tile.next.rows, [this, matrix, number, next = tile.next](Value row) {
            matrix.prefetchRow(b, next.get(b, number, row));
          }};
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// A strip of the right factor stays in the first cache while the rows of the
/// left one pass.
void AttentionTiles::multiply(const Matrix &left,
                              function_ref<Matrix(Value)> getStrip,
                              const Size &begin, const Size &end, Update update,
                              ArrayRef<Prefetches> ahead) {
  Value rowTiles = b.ceilDiv(left.rows, kernel.rows);
  Matrix rows = left.slice(b, 0, 0, b.mul(rowTiles, kernel.rows), left.columns);
  if (kernel.takesPairs && left.type == kernel.element)
    rows = packPairs(b, rows.transpose(), mine(leftPairs)).transpose();
  Value strips = b.ceilDiv(b.sub(end, begin), width);
  Values shares = llvm::map_to_vector(ahead, [&](const Prefetches &list) {
    return b.ceilDiv(list.count, b.max(b.mul(strips, rowTiles), 1));
  });

  // 16 heads that decode, or a block of 64 keys, leave four rows over.
  MicroKernel last = kernel;
  last.rows = 4;
  bool hasLast =
      kernel.rows == 6 && (sequences.op.pages || !left.hasDenseRows());
  b.repeat(0, strips, [&](Value strip) {
    Value column = b.add(begin, b.mul(strip, width));
    Matrix right = getStrip(column);
    b.repeat(0, rowTiles, [&](Value rowTile) {
      for (auto [list, share] : llvm::zip(ahead, shares)) {
        Value first = b.mul(b.add(b.mul(strip, rowTiles), rowTile), share);
        b.repeat(first, b.min(b.add(first, share), list.count), list.prefetch);
      }
      Value row = b.mul(rowTile, kernel.rows);
      auto multiplyRows = [&](const MicroKernel &tile) {
        Values sums = tile.multiply(
            b, rows.slice(b, row, 0, tile.rows, rows.columns), right);
        for (int64_t offset = 0; offset < tile.rows; ++offset)
          update(ValueRange(sums).slice(offset * tile.vectors, tile.vectors),
                 b.add(row, offset), column);
      };
      Condition isFull =
          hasLast ? Condition(b.less(b.add(row, last.rows), left.rows)) : true;
      b.branch(
          isFull, [&] { multiplyRows(kernel); }, [&] { multiplyRows(last); });
    });
  });
}

void AttentionTiles::addProduct(const Matrix &left, const Matrix &right,
                                const Matrix &sums,
                                function_ref<Value(Value)> locate,
                                ArrayRef<Prefetches> ahead) {
  auto getStrip = [&](Value column) {
    return right.slice(b, 0, column, right.rows, width);
  };
  auto add = [&](ValueRange products, Value row, Value column) {
    Value target = locate(row);
    for (auto [vector, product] : llvm::enumerate(products))
      addVector(sums, product, target,
                b.add(column, int64_t(vector) * kernel.lanes));
  };
  multiply(left, getStrip, 0, right.columns, add, ahead);
}

std::pair<Value, Value> AttentionTiles::getColumns(const RowTile &tile) {
  return {b.roundDown(tile.begin, width), b.roundUp(tile.end, width)};
}

void AttentionTiles::multiplyTile(const RowTile &tile, const PackedRows &rows,
                                  const PackedRows &keys, const Matrix &target,
                                  Value factor, ArrayRef<Prefetches> ahead) {
  auto getStrip = [&](Value key) {
    return keys.getTransposedStrip(thread, key);
  };
  auto store = [&](ValueRange sums, Value row, Value column) {
    for (auto [vector, sum] : llvm::enumerate(sums))
      target.store(b, factor ? times(sum, factor) : sum, row,
                   b.add(column, int64_t(vector) * kernel.lanes));
  };
  auto [begin, end] = getColumns(tile);
  multiply(rows.getLeft(thread, tile.rows), getStrip, begin, end, store, ahead);
}

Matrix AttentionTiles::getSeen(const RowTile &tile, const Matrix &logits) {
  return logits.slice(b, 0, tile.begin, tile.rows, b.sub(tile.end, tile.begin));
}

void AttentionTiles::addToChunk(const RowTile &tile, const Matrix &weights,
                                const PackedRows &keys, const Matrix &sums,
                                ArrayRef<Prefetches> ahead) {
  auto locate = [&](Value row) { return tile.get(b, RowList::InChunk, row); };
  addProduct(getSeen(tile, weights), keys.getRight(thread, tile.begin), sums,
             locate, ahead);
}

void AttentionTiles::maskRows(const RowTile &tile, const Matrix &logits) {
  std::pair<Value, Value> columns = getColumns(tile);
  Value hidden = spread(constant(-INFINITY)), seen = spread(constant(INFINITY));
  b.repeat(0, tile.rows, [&](Value row) {
    auto hide = [&](Value from, Value to, Value edge, bool hidesBefore) {
      auto hideLanes = [&](Value column) {
        Value isBefore = maskLanes(b, b.sub(edge, column), kernel.lanes);
        Value limit = hidesBefore ? b.select(isBefore, hidden, seen)
                                  : b.select(isBefore, seen, hidden);
        // A select would become a masked store, which is slow on AMD's CPUs.
        logits.store(
            b,
            arith::MinNumFOp::create(b, loadVector(logits, row, column), limit),
            row, column);
      };
      b.repeat(from, to, hideLanes, kernel.lanes);
    };
    Value begin = tile.get(b, RowList::Begin, row);
    Value end = tile.get(b, RowList::End, row);
    if (sequences.op.keys.kind == KeyPattern::Window)
      hide(columns.first, begin, begin, /*hidesBefore=*/true);
    hide(b.roundDown(end, kernel.lanes), columns.second, end,
         /*hidesBefore=*/false);
  });
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Value AttentionTiles::constant(double value) {
  return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

Value AttentionTiles::spread(Value scalar, Value model) {
  Type type = model ? model.getType() : kernel.getVectorType();
  return type == scalar.getType()
             ? scalar
             : b.createOrFold<vector::BroadcastOp>(type, scalar);
}

Value AttentionTiles::times(Value value, Value scalar) {
  return arith::MulFOp::create(b, value, spread(scalar, value));
}

Value AttentionTiles::larger(Value lhs, Value rhs) {
  // This is one x86 instruction, unlike any of arith's maxima.
  return b.select(arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, rhs, lhs),
                  rhs, lhs);
}

Value AttentionTiles::exp2Minus(Value value, Value scalar) {
  Value exponent = arith::SubFOp::create(b, value, spread(scalar, value));
  exponent = larger(exponent, buildConstantLike(b, value, -127));
  return buildExp2(b, exponent, buildConstantLike(b, value, 1));
}

Value AttentionTiles::getScale(double factor) {
  Value exact = b.createOrFold<arith::MulFOp>(
      sequences.getScale(),
      arith::ConstantOp::create(b, b.getF64FloatAttr(factor)));
  return arith::TruncFOp::create(b, b.getF32Type(), exact);
}
