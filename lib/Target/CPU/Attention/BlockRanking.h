//===- BlockRanking.h - Picking the best blocks of one query ----*- C++ -*-===//
//
//   for each candidate that is not kept anyway, in order:
//     if a place is free, or it beats the worst so far: that one goes, it joins
//
// The list thus stays in ascending order, and a tie goes to the lower block.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_CPU_ATTENTION_BLOCKRANKING_H
#define LIB_TARGET_CPU_ATTENTION_BLOCKRANKING_H

#include "Conversion/NSAToLinalg/AttentionSequences.h"
#include "Target/CPU/Matrices/Matrix.h"

namespace mlir::nsa {

/// The places that scores fill.
inline int64_t countFreePlaces(const BlockChoice &choice) {
  return choice.selectCount - choice.keepFirst - choice.keepLast;
}

/// Writes the first row of `blocks` for the query at `position`. The first row
/// of `weights` has the probability of each window that it sees, summed over
/// its heads. `bestScores` and `bestBlocks` are scratch rows for the free
/// places.
void rankBlocks(CodeBuilder &b, AttentionSequences &sequences,
                const BlockChoice &choice, Value position,
                const Matrix &weights, const Matrix &bestScores,
                const Matrix &bestBlocks, const Matrix &blocks);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_ATTENTION_BLOCKRANKING_H
