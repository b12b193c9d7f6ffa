//===- Tiles.h - The arithmetic of attention kernels ------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_ATTENTION_TILES_H
#define LIB_TARGET_CPU_ATTENTION_TILES_H

#include "Target/CPU/Attention/PackedRows.h"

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
  /// The current thread's part of a buffer.
  Matrix mine(Value buffer) { return Matrix::of(b, buffer, thread); }
  /// Writes a row of `result` from one of `sums`, times any `factor`.
  void writeRow(const Matrix &sums, Value row, const Matrix &result,
                Value resultRow, Value factor = nullptr);
  /// Visits each vector of a padded row, from `begin` on.
  void forEachVector(const Size &begin, const Size &end,
                     function_ref<void(Value column)> body);
  Value loadVector(const Matrix &matrix, const Size &row, const Size &column) {
    return matrix.loadVector(b, row, column, kernel.lanes);
  }
  void addVector(const Matrix &matrix, Value vector, const Size &row,
                 const Size &column);
  void zeroRows(const Matrix &matrix, const Size &rows, const Size &columns);
  /// @}

  /// \name Packing
  /// @{
  void packKeys(const PackedRows &target, const QueryChunk &chunk,
                const KeyRange &block);
  void packTile(const PackedRows &target, const RowTile &tile);
  /// Makes room for the left factor of `multiply`, if the kernel takes pairs.
  void allocatePairs();

  /// Rows that are needed soon. A product asks for a few of them with each tile
  /// of registers, so that memory and arithmetic overlap.
  struct Prefetches {
    Value count;
    std::function<void(Value index)> prefetch;
  };
  /// Those of the next block, if `tile` is the last of this one.
  Prefetches getNextKeys(const Matrix &operand, const QueryChunk &chunk,
                         const KeyBlock &block, const RowTile &tile);
  Prefetches getNextRows(const Matrix &matrix, RowList::Field number,
                         const RowTile &tile);
  /// @}

  /// \name Products
  /// @{
  /// Takes the vectors of `width` results in a row.
  using Update = function_ref<void(ValueRange sums, Value row, Value column)>;
  /// Computes `left * right` for the columns from `begin` to `end`. It rounds
  /// those and the rows up to whole tiles.
  void multiply(const Matrix &left, function_ref<Matrix(Value column)> getStrip,
                const Size &begin, const Size &end, Update update,
                ArrayRef<Prefetches> ahead);
  /// Adds `left * right` to the rows of `sums` that `locate` gives.
  void addProduct(const Matrix &left, const Matrix &right, const Matrix &sums,
                  function_ref<Value(Value row)> locate,
                  ArrayRef<Prefetches> ahead);
  /// The columns of the logits that cover what the tile sees.
  std::pair<Value, Value> getColumns(const RowTile &tile);
  /// `target = rows * keys^T`, times any `factor`, for those columns.
  void multiplyTile(const RowTile &tile, const PackedRows &rows,
                    const PackedRows &keys, const Matrix &target, Value factor,
                    ArrayRef<Prefetches> ahead);
  /// The part of `logits` that some row of the tile sees.
  Matrix getSeen(const RowTile &tile, const Matrix &logits);
  /// Adds `weights * keys` to the tile's rows of `sums`, which has all the rows
  /// of the chunk.
  void addToChunk(const RowTile &tile, const Matrix &weights,
                  const PackedRows &keys, const Matrix &sums,
                  ArrayRef<Prefetches> ahead);
  /// Sets the logits of the keys that a row does not see to -inf.
  void maskRows(const RowTile &tile, const Matrix &logits);
  /// @}

  /// \name Arithmetic on f32 and on vectors of it
  /// @{
  Value constant(double value);
  Value spread(Value scalar, Value model = nullptr);
  Value times(Value value, Value scalar);
  /// The larger one; `lhs` if either is NaN.
  Value larger(Value lhs, Value rhs);
  /// 2^(value - scalar), for an exponent below 127.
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
  /// The thread that the code being built runs on.
  Value thread;

private:
  Values results;
  Value leftPairs;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ATTENTION_TILES_H
