//===- Unanimous.h - What holds at each visit of an op ----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SIZES_UNANIMOUS_H
#define LIB_DIALECT_NSA_SIZES_UNANIMOUS_H

#include "llvm/ADT/MapVector.h"

namespace mlir::nsa {

/// For each key, the answer that all visits have given, or `Answer()`.
template <typename Key, typename Answer>
class Unanimous : public llvm::MapVector<Key, Answer> {
public:
  void vote(Key key, const Answer &answer) {
    auto [entry, isFirst] = this->try_emplace(key, answer);
    if (!isFirst && entry->second != answer)
      entry->second = Answer();
  }
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SIZES_UNANIMOUS_H
