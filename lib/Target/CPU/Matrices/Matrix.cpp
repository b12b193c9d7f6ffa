//===- Matrix.cpp - Two dimensions of a buffer ----------------------------===//

#include "Target/CPU/Matrices/Matrix.h"

#include "Target/CPU/Access.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

Value nsa::allocateBuffer(CodeBuilder &b, ArrayRef<Size> shape, Type element) {
  auto sizes = llvm::map_to_vector(
      shape, [&](const Size &size) { return b.mixed(size); });
  return memref::AllocOp::create(b, sizes, element);
}

Matrix Matrix::of(CodeBuilder &b, Value buffer, ValueRange leading) {
  Values origin(leading);
  origin.append(2, b.index(0));
  int rowDim = leading.size();
  Value rows = b.createOrFold<memref::DimOp>(buffer, rowDim);
  Value columns = b.createOrFold<memref::DimOp>(buffer, rowDim + 1);
  return {buffer,
          origin,
          rowDim,
          rowDim + 1,
          rows,
          columns,
          getElementTypeOrSelf(buffer)};
}

Matrix Matrix::transpose() const {
  return {buffer, origin, columnDim, rowDim, columns, rows, type};
}

Matrix Matrix::slice(CodeBuilder &b, const Size &row, const Size &column,
                     const Size &newRows, const Size &newColumns) const {
  return {
      buffer, locate(b, row, column), rowDim, columnDim, newRows, newColumns,
      type};
}

bool Matrix::hasDenseRows() const {
  auto bufferType = cast<MemRefType>(buffer.getType());
  return columnDim != kAbsent && columnDim == bufferType.getRank() - 1 &&
         bufferType.isLastDimUnitStride();
}

Values Matrix::locate(CodeBuilder &b, const Size &row,
                      const Size &column) const {
  Values position = origin;
  if (rowDim != kAbsent)
    position[rowDim] = b.add(row, position[rowDim]);
  if (columnDim != kAbsent)
    position[columnDim] = b.add(column, position[columnDim]);
  return position;
}

static Value convertElements(CodeBuilder &b, Value value, Type element) {
  Type from = getElementTypeOrSelf(value);
  if (from == element)
    return value;
  auto vector = dyn_cast<VectorType>(value.getType());
  Type type = vector ? vector.clone(element) : element;
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, value);
  return arith::TruncFOp::create(b, type, value);
}

Value Matrix::load(CodeBuilder &b, const Size &row, const Size &column) const {
  return convertElements(
      b, memref::LoadOp::create(b, buffer, locate(b, row, column)), type);
}

Value Matrix::loadVector(CodeBuilder &b, const Size &row, const Size &column,
                         int64_t lanes, Value mask) const {
  auto stored = VectorType::get(lanes, getElementTypeOrSelf(buffer));
  Values position = locate(b, row, column);
  if (!mask)
    return convertElements(
        b, vector::LoadOp::create(b, stored, buffer, position), type);
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(stored));
  return convertElements(
      b, vector::MaskedLoadOp::create(b, stored, buffer, position, mask, zeros),
      type);
}

void Matrix::store(CodeBuilder &b, Value value, const Size &row,
                   const Size &column) const {
  value = convertElements(b, value, getElementTypeOrSelf(buffer));
  if (isa<VectorType>(value.getType()))
    vector::StoreOp::create(b, value, buffer, locate(b, row, column));
  else
    memref::StoreOp::create(b, value, buffer, locate(b, row, column));
}

void Matrix::prefetch(CodeBuilder &b, const Size &row,
                      const Size &column) const {
  constexpr unsigned kSecondLevel = 2;
  memref::PrefetchOp::create(b, buffer, locate(b, row, column),
                             /*isWrite=*/false, kSecondLevel,
                             /*isDataCache=*/true);
}

void Matrix::prefetchRow(CodeBuilder &b, const Size &row) const {
  b.repeat(
      0, columns, [&](Value column) { prefetch(b, row, column); },
      kCacheLineBytes / getElementBytes(getElementTypeOrSelf(buffer)));
}

/// Transposes eight vectors of eight lanes in three rounds. For 32-bit lanes,
/// each shuffle is one x86 instruction.
static Values transposeSquare(CodeBuilder &b, Values rows) {
  struct Round {
    int64_t distance;
    int64_t picks[2][kTransposedSquare];
  };
  static constexpr Round kRounds[] = {
      {1, {{0, 8, 1, 9, 4, 12, 5, 13}, {2, 10, 3, 11, 6, 14, 7, 15}}},
      {2, {{0, 1, 8, 9, 4, 5, 12, 13}, {2, 3, 10, 11, 6, 7, 14, 15}}},
      {4, {{0, 1, 2, 3, 8, 9, 10, 11}, {4, 5, 6, 7, 12, 13, 14, 15}}}};
  for (const auto &[distance, picks] : kRounds) {
    for (int64_t first = 0; first < kTransposedSquare; ++first) {
      if (first & distance)
        continue;
      Value lhs = rows[first], rhs = rows[first + distance];
      rows[first] = vector::ShuffleOp::create(b, lhs, rhs, picks[0]);
      rows[first + distance] = vector::ShuffleOp::create(b, lhs, rhs, picks[1]);
    }
  }
  // The first two rounds leave the middle columns of each half swapped.
  std::swap(rows[1], rows[2]);
  std::swap(rows[5], rows[6]);
  return rows;
}

void nsa::readRows(CodeBuilder &b, const Matrix &source, const Size &paddedRows,
                   const Size &paddedColumns, int64_t lanes, Sink sink) {
  Size fullRows = 0, fullColumns = 0;
  Matrix transposed = source.transpose();
  auto clampRow = [&](Value row) { return b.min(row, b.sub(source.rows, 1)); };
  if (source.hasDenseRows()) {
    fullRows = paddedRows;
    fullColumns = b.roundDown(source.columns, lanes);
    b.repeat(0, fullRows, [&](Value row) {
      Value existing = clampRow(row);
      auto readVector = [&](Value column) {
        sink(source.loadVector(b, existing, column, lanes), row, column);
      };
      b.repeat(0, fullColumns, readVector, lanes);
    });
  } else if (transposed.hasDenseRows() && lanes % kTransposedSquare == 0) {
    fullRows = b.roundDown(source.rows, kTransposedSquare);
    fullColumns = b.roundDown(source.columns, kTransposedSquare);
    auto readStrip = [&](Value column) {
      auto readSquare = [&](Value row) {
        Values square =
            llvm::map_to_vector(llvm::seq(kTransposedSquare), [&](int64_t i) {
              return transposed.loadVector(b, b.add(column, i), row,
                                           kTransposedSquare);
            });
        for (auto [i, vector] : llvm::enumerate(transposeSquare(b, square)))
          sink(vector, b.add(row, int64_t(i)), column);
      };
      b.repeat(0, fullRows, readSquare, kTransposedSquare);
    };
    b.repeat(0, fullColumns, readStrip, kTransposedSquare);
  }

  b.repeat(0, paddedRows, [&](Value row) {
    Value first =
        b.select(b.less(row, fullRows), b.index(fullColumns), b.index(0));
    b.repeat(first, paddedColumns, [&](Value column) {
      Value existing = b.min(column, b.sub(source.columns, 1));
      sink(source.load(b, clampRow(row), existing), row, column);
    });
  });
}

void nsa::copyRow(CodeBuilder &b, const Matrix &source, const Matrix &target,
                  int64_t lanes, Value factor) {
  auto copy = [&](Value column, int64_t count) {
    Value value = count == 1 ? source.load(b, 0, column)
                             : source.loadVector(b, 0, column, count);
    if (factor)
      value = arith::MulFOp::create(
          b, value,
          count == 1 ? factor
                     : vector::BroadcastOp::create(b, value.getType(), factor));
    target.store(b, value, 0, column);
  };
  auto copyVectors = [&] {
    Value whole = b.roundDown(source.columns, 2 * lanes);
    b.repeat(0, whole, [&](Value at) { copy(at, 2 * lanes); }, 2 * lanes);
    // The last vector may overlap the one before.
    Value last = b.sub(source.columns, lanes);
    b.repeat(
        whole, source.columns, [&](Value at) { copy(b.min(at, last), lanes); },
        lanes);
  };
  b.branch(b.less(lanes - 1, source.columns), copyVectors, [&] {
    b.repeat(0, source.columns, [&](Value at) { copy(at, 1); });
  });
}

Value nsa::maskLanes(CodeBuilder &b, const Size &count, int64_t lanes) {
  auto type = VectorType::get(lanes, b.getI32Type());
  Value numbers = arith::ConstantOp::create(
      b, b.getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(lanes))));
  Value limit = b.createOrFold<arith::IndexCastOp>(
      b.getI32Type(), b.max(b.min(count, lanes), 0));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, numbers,
                               vector::BroadcastOp::create(b, type, limit));
}
