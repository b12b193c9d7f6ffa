//===- FewRows.cpp - Products that wait for memory ------------------------===//

#include "Target/CPU/Matrices/FewRows.h"

#include "Target/CPU/Access.h"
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
  constexpr int64_t kLineElements = kCacheLineBytes / sizeof(float);
  int64_t width = kernel.getColumns();
  Value whole = b.roundDown(right.columns, width);
  b.unless(adds, [&] {
    Value zeros = kernel.getZeros(b).front();
    b.repeat(0, left.rows, [&](Value row) {
      b.repeat(
          0, b.roundUp(right.columns, width),
          [&](Value column) { sums.store(b, zeros, row, column); },
          kernel.lanes);
    });
  });

  auto addTile = [&](Value first, int64_t depth, Value column, bool isWhole) {
    Values held;
    for (int64_t step = 0; step < depth; ++step) {
      Value row = b.add(first, step);
      for (int64_t lane = 0; lane < width; lane += kernel.lanes) {
        Value position = b.add(column, lane), mask;
        if (!isWhole)
          mask = maskLanes(b, b.sub(right.columns, position), kernel.lanes);
        else if (lane % kLineElements == 0)
          right.prefetch(b, b.add(row, depth), position);
        held.push_back(right.loadVector(b, row, position, kernel.lanes, mask));
      }
    }
    b.repeat(0, left.rows, [&](Value row) {
      Values next;
      for (int64_t lane = 0; lane < width; lane += kernel.lanes)
        next.push_back(
            sums.loadVector(b, row, b.add(column, lane), kernel.lanes));
      for (int64_t step = 0; step < depth; ++step) {
        Value factor = vector::BroadcastOp::create(
            b, kernel.getVectorType(), left.load(b, row, b.add(first, step)));
        for (auto [vector, sum] : llvm::enumerate(next))
          sum = multiplyAndAdd(b, factor, held[step * kernel.vectors + vector],
                               sum);
      }
      for (auto [vector, sum] : llvm::enumerate(next))
        sums.store(b, sum, row, b.add(column, int64_t(vector) * kernel.lanes));
    });
  };
  auto addRows = [&](const Size &begin, const Size &end, int64_t depth) {
    auto addStrip = [&](Value first) {
      b.repeat(
          0, whole, [&](Value column) { addTile(first, depth, column, true); },
          width);
      b.branch(b.less(whole, right.columns),
               [&] { addTile(first, depth, whole, false); });
    };
    b.repeat(begin, end, addStrip, depth);
  };
  Value tiled = b.roundDown(left.columns, kernel.rows);
  addRows(0, tiled, kernel.rows);
  addRows(tiled, left.columns, 1);
}
