//===- Matrix.cpp - The product that the matrix unit computes -------------===//

#include "Target/Ascend/StandIn/Matrix.h"

#include <algorithm>
#include <cstring>

using namespace nsa_stand_in;

Matrix Matrix::transpose() const {
  Matrix result(columns, rows);
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; ++column)
      result[column][row] = (*this)[row][column];
  return result;
}

static constexpr int64_t kTileRows = 4, kTileColumns = 16;
using Tile = float[kTileRows][kTileColumns];

/// Multiplies rows of `depth` elements by a panel of `kTileColumns` columns.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void multiplyTile(const float *const *rows, const float *panel,
                         int64_t depth, Tile tile) {
  using Lanes = float __attribute__((vector_size(sizeof(tile[0]) / 2)));
  Lanes sums[kTileRows][2] = {};
  for (int64_t k = 0; k < depth; ++k, panel += kTileColumns) {
    Lanes low, high;
    std::memcpy(&low, panel, sizeof(low));
    std::memcpy(&high, panel + kTileColumns / 2, sizeof(high));
#pragma GCC unroll 4
    for (int64_t row = 0; row < kTileRows; ++row) {
      sums[row][0] += rows[row][k] * low;
      sums[row][1] += rows[row][k] * high;
    }
  }
  std::memcpy(tile, sums, sizeof(sums));
}

Matrix nsa_stand_in::operator*(const Matrix &lhs, const Matrix &rhs) {
  Matrix result(lhs.rows, rhs.columns), panel(rhs.rows, kTileColumns);
  for (int64_t column = 0; column < rhs.columns; column += kTileColumns) {
    int64_t width = std::min(kTileColumns, rhs.columns - column);
    for (int64_t k = 0; k < rhs.rows; ++k)
      std::copy_n(rhs[k] + column, width, panel[k]);
    for (int64_t row = 0; row < lhs.rows; row += kTileRows) {
      int64_t height = std::min(kTileRows, lhs.rows - row);
      const float *rows[kTileRows];
      for (int64_t i = 0; i < kTileRows; ++i)
        rows[i] = lhs[row + std::min(i, height - 1)];
      Tile tile;
      multiplyTile(rows, panel[0], rhs.rows, tile);
      for (int64_t i = 0; i < height; ++i)
        std::copy_n(tile[i], width, result[row + i] + column);
    }
  }
  return result;
}
