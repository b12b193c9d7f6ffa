//===- Pairs.h - Factors as pairs of bf16 -----------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_MATRICES_PAIRS_H
#define LIB_TARGET_CPU_MATRICES_PAIRS_H

#include "Target/CPU/Matrices/Matrix.h"

namespace mlir::nsa {

/// Rounds an f32 matrix to bf16, and writes each two neighbours of a column to
/// one word of `words`. An odd row is paired with zeros. If the rows of
/// `source` are dense, it is read in whole registers. Gives the part that it
/// has written.
Matrix packPairs(CodeBuilder &b, const Matrix &source, const Matrix &words);

/// Copies the first row of `source`, whose buffer has bf16, as words. Zeros
/// fill the last register.
void copyPairs(CodeBuilder &b, Matrix source, const Matrix &words);

/// Turns the pairs along the rows of `source` into pairs down the columns of
/// `words`. It reads an even number of rows, in whole registers.
void interleavePairs(CodeBuilder &b, const Matrix &source, const Matrix &words);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_MATRICES_PAIRS_H
