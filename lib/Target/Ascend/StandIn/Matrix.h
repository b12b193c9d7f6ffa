//===- Matrix.h - The product that the matrix unit computes -----*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_MATRIX_H
#define LIB_TARGET_ASCEND_STANDIN_MATRIX_H

#include <cstdint>
#include <vector>

namespace nsa_stand_in {

struct Matrix {
  Matrix(int64_t rows, int64_t columns)
      : rows(rows), columns(columns), elements(rows * columns) {}

  float *operator[](int64_t row) { return elements.data() + row * columns; }
  const float *operator[](int64_t row) const {
    return elements.data() + row * columns;
  }
  Matrix transpose() const;

  int64_t rows, columns;
  std::vector<float> elements;
};

/// Sums in f32. A zero factor is not skipped, so it spreads a NaN.
Matrix operator*(const Matrix &lhs, const Matrix &rhs);

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_MATRIX_H
