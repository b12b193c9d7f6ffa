//===- FewRows.cpp - Products that wait for memory ------------------------===//

#include "Target/CPU/Matrices/FewRows.h"

#include "Target/CPU/Vectors/AcrossLanes.h"

using namespace mlir;
using namespace mlir::nsa;

/// The rows of the left factor that share each load of the right one.
static int64_t countSharingRows(const Matrix &left) {
  return std::clamp<int64_t>(left.rows.known.value_or(kFewRowsSlack), 1,
                             kFewRowsSlack);
}

/// The dot products of each of `rows` of `left` with each of `columns`, which
/// are rows of `right`.
static Values multiplyRows(CodeBuilder &b, const MicroKernel &tile,
                           const Matrix &left, ValueRange rows,
                           const Matrix &right, ValueRange columns) {
  auto addProducts = [&](int64_t lanes, Value step, ValueRange old) {
    auto load = [&](const Matrix &matrix, Value row) {
      return lanes == 1 ? matrix.load(b, row, step)
                        : matrix.loadVector(b, row, step, lanes);
    };
    Values loaded, next;
    for (Value column : columns) {
      if (lanes > 1)
        right.prefetch(b, b.add(column, tile.vectors), step);
      loaded.push_back(load(right, column));
    }
    for (Value row : rows) {
      Value factor = load(left, row);
      for (Value other : loaded)
        next.push_back(multiplyAndAdd(b, factor, other, old[next.size()]));
    }
    return next;
  };
  Value whole = b.roundDown(left.columns, tile.lanes);
  Values sums = b.loop(
      0, whole, tile.getZeros(b),
      [&](Value step, ValueRange old) {
        return addProducts(tile.lanes, step, old);
      },
      tile.lanes);
  for (Value &sum : sums)
    sum = combineLanes(b, vector::CombiningKind::ADD, sum);
  return b.loop(whole, left.columns, sums, [&](Value step, ValueRange old) {
    return addProducts(1, step, old);
  });
}

void nsa::multiplyByColumns(CodeBuilder &b, const MicroKernel &kernel,
                            const Matrix &left, const Matrix &right,
                            const Matrix &sums) {
  MicroKernel tile = kernel;
  tile.rows = countSharingRows(left);
  tile.vectors = tile.rows <= 2 ? 4 : 3;
  // Past the end, a tile repeats the last row or column.
  auto list = [&](Value first, int64_t count, const Size &end) {
    return llvm::map_to_vector(llvm::seq(count), [&](int64_t offset) {
      return b.min(b.add(first, offset), b.sub(end, 1));
    });
  };
  auto multiplyStrip = [&](Value column) {
    Values columns = list(column, tile.vectors, right.columns);
    auto multiplyTile = [&](Value row) {
      Values products =
          multiplyRows(b, tile, left, list(row, tile.rows, left.rows),
                       right.transpose(), columns);
      for (int64_t index = 0; index < tile.rows * tile.vectors; ++index)
        sums.store(b, products[index], b.add(row, index / tile.vectors),
                   b.add(column, index % tile.vectors));
    };
    b.repeat(0, left.rows, multiplyTile, tile.rows);
  };
  b.repeat(0, right.columns, multiplyStrip, tile.vectors);
}

void nsa::multiplyByRows(CodeBuilder &b, const MicroKernel &kernel,
                         const Matrix &left, const Matrix &right,
                         const Matrix &sums, Value adds) {
  // More would be more streams than the CPU's prefetcher follows.
  constexpr int64_t kStreamedRows = 8;
  MicroKernel tile = kernel;
  tile.rows = countSharingRows(left);
  int64_t width = tile.getColumns();
  Value whole = b.roundDown(right.columns, width);

  auto addRows = [&](Value first) {
    Value depth = b.min(b.sub(left.columns, first), kStreamedRows);
    Value hasSums = b.either(adds, b.less(0, first));
    auto addTiles = [&](Value column, bool isWhole) {
      auto loadRight = [&](Value step, int64_t lane) {
        Value row = b.add(step, first), position = b.add(column, lane);
        if (!isWhole)
          return right.loadVector(
              b, row, position, tile.lanes,
              maskLanes(b, b.sub(right.columns, position), tile.lanes));
        if (lane == 0)
          right.prefetch(b, b.add(row, kStreamedRows), position);
        return right.loadVector(b, row, position, tile.lanes);
      };
      auto addTile = [&](Value row) {
        auto loadLeft = [&](int64_t offset, Value step) {
          return left.load(b, b.add(row, offset), b.add(step, first));
        };
        tile.store(
            b, tile.multiply(b, depth, tile.getZeros(b), loadLeft, loadRight),
            sums.slice(b, row, column, tile.rows, width), hasSums);
      };
      b.repeat(0, left.rows, addTile, tile.rows);
    };
    b.repeat(0, whole, [&](Value column) { addTiles(column, true); }, width);
    b.branch(b.less(whole, right.columns), [&] { addTiles(whole, false); });
  };
  // Even with no terms, the sums are to be written.
  b.repeat(0, b.max(left.columns, 1), addRows, kStreamedRows);
}
