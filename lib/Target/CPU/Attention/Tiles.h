//===- Tiles.h - The arithmetic of attention kernels ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_ATTENTION_TILES_H
#define LIB_TARGET_CPU_ATTENTION_TILES_H

#include "Target/CPU/Attention/Schedule.h"
#include "Target/CPU/Matrices/MicroKernel.h"

namespace mlir::nsa {

/// What the forward kernel and the backward one share. Logits are kept to
/// base 2.
class AttentionTiles {
protected:
  AttentionTiles(const AttentionView &op, KernelEvaluator &sizes,
                 int64_t chunkRows, int64_t blockKeys, int64_t tileRows);

  /// \name Operands and results, as matrices of their last dimension
  /// @{
  Matrix readOperand(Value tensor);
  /// Allocates the next result. One of rank 2, as `lse`, has a single column.
  Matrix addResult(Type element);
  /// Sets the rows of `result` from `first` on.
  void fillRows(const Matrix &result, const Size &first, double value);
  Values getResultTensors();
  /// @}

  /// \name Rows
  /// @{
  Size pad(const Size &columns) { return b.roundUp(columns, width); }
  void prefetchRow(const Matrix &matrix, Value row);
  /// Copies `columns` elements of a row, times any `factor`, and repeats the
  /// last one up to `paddedColumns`.
  void copyRow(const Matrix &source, const Size &row, const Matrix &target,
               const Size &targetRow, const Size &columns,
               const Size &paddedColumns, Value factor = nullptr);
  /// Visits each vector of a padded row, from `begin` on.
  void forEachVector(const Size &begin, const Size &end,
                     function_ref<void(Value column)> body);
  Value loadVector(const Matrix &matrix, const Size &row, const Size &column) {
    return matrix.loadVector(b, row, column, kernel.lanes);
  }
  void zeroRows(const Matrix &matrix, const Size &rows, const Size &columns);
  /// @}

  /// \name Tiles
  /// @{
  /// Copies `keys` rows of `operand`, which is `k` or `v`, to `target`.
  void gatherKeys(const QueryChunk &chunk, Value first, Value keys,
                  const Matrix &operand, const Matrix &target);
  /// Makes the first `keys` rows of `source` the padded columns of `target`.
  void transposeKeys(const Matrix &source, Value keys, const Size &columns,
                     const Matrix &target);
  /// Copies the tile's rows of `operand`, which is `q` or `dy`, to `target`.
  void gatherRows(const RowTile &tile, const Matrix &operand,
                  const Matrix &target);

  /// Makes room for the factors of `multiply`, if the kernel takes pairs.
  void allocatePairs();
  /// Says which thread the products that follow run on.
  void setThread(Value thread) { currentThread = thread; }

  /// Writes or adds `width` elements of a row.
  void storeStrip(ValueRange sums, const Matrix &target, Value row,
                  Value column, bool adds);
  using Update = function_ref<void(ValueRange sums, Value row, Value column)>;
  /// Hands each strip of a row of `left * right` to `update`, for the columns
  /// from `begin` to `end`. It rounds those and the rows up to whole tiles.
  /// `prepare` sees each row of a tile before its sums are computed.
  void multiply(const Matrix &left, const Matrix &right, const Size &begin,
                const Size &end, Update update,
                function_ref<void(Value row, Value column)> prepare = nullptr);
  /// Adds `left * right` to the tile's rows of `sums`, which has all the rows
  /// of the chunk. With `factors`, what a row held is scaled by its factor.
  void addToChunk(const RowTile &tile, const Matrix &left, const Matrix &right,
                  const Matrix &sums, const Matrix *factors = nullptr);
  /// The columns of the logits that cover what the tile sees.
  std::pair<Value, Value> getColumns(const RowTile &tile);
  /// `target = left * right`, times any `factor`, for the tile's rows and those
  /// columns.
  void multiplyTile(const RowTile &tile, const Matrix &left, const Size &depth,
                    const Matrix &right, const Matrix &target,
                    Value factor = nullptr);
  /// Sets the logits of the keys that a row does not see to -inf.
  void maskRow(const RowTile &tile, Value row, const Matrix &logits);
  /// @}

  /// \name Arithmetic on f32 and on vectors of it
  /// @{
  Value constant(double value);
  Value spread(Value scalar, Value model = nullptr);
  Value times(Value value, Value scalar);
  /// The larger one; `lhs` if either is NaN.
  Value larger(Value lhs, Value rhs);
  /// 2^(value - scalar), which is at most about 1.
  Value exp2Minus(Value value, Value scalar);
  /// The op's scale times `factor`.
  Value getScale(double factor);
  /// @}

  KernelBuilder &b;
  KernelEvaluator &sizes;
  const MicroKernel kernel;
  const int64_t width;
  AttentionSchedule schedule;
  AttentionSequences &sequences;

private:
  Values results;
  Value leftPairs, rightPairs, currentThread;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ATTENTION_TILES_H
