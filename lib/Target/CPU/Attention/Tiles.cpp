//===- Tiles.cpp - The arithmetic of attention kernels --------------------===//

#include "Target/CPU/Attention/Tiles.h"

#include "Support/Elements.h"
#include "Target/CPU/Access.h"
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
  kernel.unrolledSteps = 4;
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
  auto shape =
      llvm::map_to_vector(sizes.getResultShape(results.size()),
                          [&](const Size &size) { return b.mixed(size); });
  results.push_back(memref::AllocOp::create(b, shape, element));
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
// Rows and tiles
//===----------------------------------------------------------------------===//

void AttentionTiles::copyRow(const Matrix &source, const Size &row,
                             const Matrix &target, const Size &targetRow,
                             const Size &columns, const Size &paddedColumns,
                             Value factor) {
  int64_t lanes =
      columns.known && *columns.known % width == 0 ? width : kernel.lanes;
  readRows(b, source.slice(b, row, 0, 1, columns), 1, paddedColumns, lanes,
           [&](Value value, Value, Value column) {
             target.store(b, factor ? times(value, factor) : value, targetRow,
                          column);
           });
}

void AttentionTiles::forEachVector(const Size &begin, const Size &end,
                                   function_ref<void(Value)> body) {
  auto visitGroup = [&](Value column) {
    for (int64_t lane = 0; lane < width; lane += kernel.lanes)
      body(b.add(column, lane));
  };
  b.repeat(begin, end, visitGroup, width);
}

void AttentionTiles::zeroRows(const Matrix &matrix, const Size &rows,
                              const Size &columns) {
  Value zeros = spread(constant(0));
  b.repeat(0, rows, [&](Value row) {
    forEachVector(0, columns,
                  [&](Value column) { matrix.store(b, zeros, row, column); });
  });
}

void AttentionTiles::prefetchRow(const Matrix &matrix, Value row) {
  b.repeat(
      0, matrix.columns, [&](Value column) { matrix.prefetch(b, row, column); },
      kCacheLineBytes / getElementBytes(getElementTypeOrSelf(matrix.buffer)));
}

void AttentionTiles::gatherKeys(const QueryChunk &chunk, Value first,
                                Value keys, const Matrix &operand,
                                const Matrix &target) {
  // In decoding each key comes from memory, to be used once.
  constexpr int64_t kKeysAhead = 12;
  auto locate = [&](Value key) {
    return schedule.locateKey(chunk.sequence, chunk.keyHead, key);
  };
  b.repeat(0, keys, [&](Value offset) {
    Value key = b.add(first, offset);
    prefetchRow(operand, locate(b.min(b.add(key, kKeysAhead),
                                      b.sub(chunk.sequence.keys, 1))));
    copyRow(operand, locate(key), target, offset, operand.columns,
            pad(operand.columns));
  });
}

void AttentionTiles::transposeKeys(const Matrix &source, Value keys,
                                   const Size &columns, const Matrix &target) {
  // Whole squares are faster than an edge, and `source` has the padding for
  // them.
  constexpr int64_t kSquare = 8;
  Size padded = pad(keys), rows = b.roundUp(columns, kSquare);
  b.repeat(keys, padded, [&](Value key) {
    zeroRows(source.slice(b, key, 0, 1, columns), 1, pad(columns));
  });
  readRows(b, source.slice(b, 0, 0, padded, rows).transpose(), rows, padded,
           width, [&](Value value, Value row, Value column) {
             target.store(b, value, row, column);
           });
}

void AttentionTiles::gatherRows(const RowTile &tile, const Matrix &operand,
                                const Matrix &target) {
  constexpr int64_t kRowsAhead = 6;
  b.repeat(0, tile.paddedRows, [&](Value row) {
    Value ahead = b.min(b.add(row, kRowsAhead), b.sub(tile.paddedRows, 1));
    prefetchRow(operand, tile.get(b, RowTile::InOperand, ahead));
    copyRow(operand, tile.get(b, RowTile::InOperand, row), target, row,
            operand.columns, pad(operand.columns));
  });
}

void AttentionTiles::allocatePairs() {
  if (!kernel.takesPairs)
    return;
  // The left factor has rows or keys down its side, and may lie transposed.
  int64_t side = std::max(schedule.limits.blockKeys, schedule.limits.tileRows);
  Value depth = b.max(b.max(sequences.headSize, sequences.valueSize), side);
  leftPairs = schedule.allocate(side + kernel.rows, depth, schedule.threads,
                                b.getI32Type());
  rightPairs = schedule.allocate(b.ceilDiv(depth, 2), width, schedule.threads,
                                 b.getI32Type());
}

/// A strip of `right` stays in the first cache while the rows of `left` pass.
void AttentionTiles::multiply(const Matrix &left, const Matrix &right,
                              const Size &begin, const Size &end, Update update,
                              function_ref<void(Value, Value)> prepare) {
  auto pack = [&](const Matrix &factor, Value scratch) {
    return kernel.takesPairs
               ? packPairs(b, factor, Matrix::of(b, scratch, currentThread))
               : factor;
  };
  Matrix padded =
      left.slice(b, 0, 0, b.roundUp(left.rows, kernel.rows), left.columns);
  Matrix rows = pack(padded.transpose(), leftPairs).transpose(), strip;
  auto multiplyRows = [&](const MicroKernel &tile, Value row, Value column) {
    for (int64_t offset = 0; prepare && offset < tile.rows; ++offset)
      prepare(b.add(row, offset), column);
    Values sums =
        tile.multiply(b, tile.getZeros(b),
                      rows.slice(b, row, 0, tile.rows, rows.columns), strip);
    for (int64_t offset = 0; offset < tile.rows; ++offset)
      update(ValueRange(sums).slice(offset * tile.vectors, tile.vectors),
             b.add(row, offset), column);
  };
  // A decoding step has a single group of rows, so padding them is dear.
  MicroKernel last = kernel;
  last.rows = sequences.op.pages && kernel.rows > 4 ? 4 : 0;
  auto multiplyStrip = [&](Value column) {
    strip = pack(right.slice(b, 0, column, left.columns, width), rightPairs);
    auto step = [&](Value row, ValueRange) -> Values {
      multiplyRows(kernel, row, column);
      return {b.add(row, kernel.rows)};
    };
    Value done = b.loop(0, b.sub(left.rows, last.rows), b.index(0), step,
                        kernel.rows)[0];
    if (last.rows)
      b.branch(b.less(done, left.rows),
               [&] { multiplyRows(last, done, column); });
  };
  b.repeat(begin, end, multiplyStrip, width);
}

void AttentionTiles::storeStrip(ValueRange sums, const Matrix &target,
                                Value row, Value column, bool adds) {
  MicroKernel strip = kernel;
  strip.rows = 1;
  strip.store(b, sums, target.slice(b, row, column, 1, width), adds);
}

void AttentionTiles::addToChunk(const RowTile &tile, const Matrix &left,
                                const Matrix &right, const Matrix &sums,
                                const Matrix *factors) {
  auto locate = [&](Value row) { return tile.get(b, RowTile::InChunk, row); };
  auto add = [&](ValueRange products, Value row, Value column) {
    Value factor = factors ? spread(factors->load(b, 0, row)) : nullptr;
    Matrix target = sums.slice(b, locate(row), column, 1, width);
    for (int64_t vector = 0; vector < kernel.vectors; ++vector) {
      Value old = loadVector(target, 0, vector * kernel.lanes);
      Value sum = factor ? multiplyAndAdd(b, old, factor, products[vector])
                         : addNumbers(b, old, products[vector]);
      target.store(b, sum, 0, vector * kernel.lanes);
    }
  };
  // A chunk's sums outgrow the nearer caches.
  multiply(left, right, 0, right.columns, add, [&](Value row, Value column) {
    sums.prefetch(b, locate(row), column);
  });
}

std::pair<Value, Value> AttentionTiles::getColumns(const RowTile &tile) {
  return {b.roundDown(tile.begin, width), b.roundUp(tile.end, width)};
}

void AttentionTiles::multiplyTile(const RowTile &tile, const Matrix &left,
                                  const Size &depth, const Matrix &right,
                                  const Matrix &target, Value factor) {
  auto [begin, end] = getColumns(tile);
  multiply(left.slice(b, 0, 0, tile.rows, depth), right, begin, end,
           [&](ValueRange sums, Value row, Value column) {
             Values scaled = llvm::map_to_vector(sums, [&](Value sum) {
               return factor ? times(sum, factor) : sum;
             });
             storeStrip(scaled, target, row, column, /*adds=*/false);
           });
}

void AttentionTiles::maskRow(const RowTile &tile, Value row,
                             const Matrix &logits) {
  auto hide = [&](Value key) {
    logits.store(b, constant(-INFINITY), row, key);
  };
  auto [begin, end] = getColumns(tile);
  if (sequences.op.keys.kind == KeyPattern::Window)
    b.repeat(begin, tile.get(b, RowTile::Begin, row), hide);
  b.repeat(tile.get(b, RowTile::End, row), end, hide);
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
