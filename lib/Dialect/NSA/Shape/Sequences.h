//===- Sequences.h - How lists cut rows into sequences ----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_SEQUENCES_H
#define LIB_DIALECT_NSA_SHAPE_SEQUENCES_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa {

/// The length of the sequence that starts at row `begin` and has `entry` in its
/// list.
inline Size getSequenceLength(ShapeEvaluator &evaluator, SeqLenType type,
                              const Size &begin, const Size &entry) {
  return type == SeqLenType::Lengths ? entry : evaluator.sub(entry, begin);
}

/// The end of that sequence, which is required not to lie before `begin`.
/// `entry` is `list[position]`.
inline Size expectSequenceEnd(ShapeEvaluator &evaluator, SeqLenType type,
                              const RuleOperand &list, const Size &position,
                              const Size &begin, const Size &entry) {
  if (type == SeqLenType::Lengths)
    return evaluator.addCount(list, position, entry, begin);
  evaluator.require(
      evaluator.atMost(begin, entry),
      "expected entry {} of '" + list.name +
          "' to be at least {}, as end offsets must not fall, but "
          "found {}",
      {position, begin, entry});
  return entry;
}

template <typename PropertiesT>
SeqLenType readSeqLenType(const PropertiesT &properties) {
  return properties.seq_len_type ? properties.seq_len_type.getValue()
                                 : SeqLenType::Cumsum;
}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_SEQUENCES_H
