//===- BlockRanking.h - Picking the best blocks of a query ------*- C++ -*-===//
//
// Each lane of a vector holds one query.
//
//   for each candidate:  score it, and sink the score into a sorted list of
//                        the best `select_count`
//   for each query:      list the candidates that reach the last of those
//
// So the blocks come in ascending order, and a tie goes to the lower one.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_ATTENTION_BLOCKRANKING_H
#define LIB_TARGET_CPU_ATTENTION_BLOCKRANKING_H

#include "Target/CPU/Attention/Schedule.h"

namespace mlir::nsa {

class BlockRanking {
public:
  /// How many queries are ranked together.
  static constexpr int64_t kQueries = kTransposedSquare;

  BlockRanking(CodeBuilder &b, AttentionSchedule &schedule,
               const BlockChoice &choice);

  /// Where the caller puts a row for each of `kQueries` queries: the
  /// probability of each window, summed over the heads.
  Matrix getWeights(Value thread) { return Matrix::of(b, weights, thread); }
  /// Ranks by the weights of the first `windows`, for `queries` queries from
  /// `position` on. `locate` gives a query's row of the result.
  void rank(Value thread, Value position, Value queries, Value windows,
            function_ref<Matrix(Value query)> locate);

private:
  Value score(const Matrix &byWindow, Value block);
  void overrideScores(const Matrix &scores, Value query, Value candidates);
  void findBest(const Matrix &scores, const Matrix &best);
  void listChoice(const Matrix &scores, const Matrix &best,
                  const Matrix &blocks);
  Value constant(float value, bool isVector = false);
  Value compare(arith::CmpFPredicate predicate, Value lhs, Value rhs);

  CodeBuilder &b;
  AttentionSequences &sequences;
  const BlockChoice choice;
  Value weights, transposedWeights, allScores, bestScores;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ATTENTION_BLOCKRANKING_H
