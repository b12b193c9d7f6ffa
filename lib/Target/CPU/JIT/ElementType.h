//===- ElementType.h - Element types of tensors in memory -------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_ELEMENTTYPE_H
#define LIB_TARGET_CPU_JIT_ELEMENTTYPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>
#include <string>

namespace mlir::nsa {

struct ElementType {
  enum Kind : uint8_t { Bool, Signed, Unsigned, Float, BFloat };

  /// Gives nothing for a combination that compiled code has no type for.
  static std::optional<ElementType> get(Kind kind, uint64_t bytes);
  /// Reads MLIR's spelling. `index` and `si64` are both `i64`.
  static std::optional<ElementType> parse(llvm::StringRef name);
  /// The names of all types, for messages.
  static std::string listNames();

  llvm::StringRef getName() const;
  bool isFloat() const { return kind == Float || kind == BFloat; }

  bool operator==(ElementType other) const {
    return kind == other.kind && bytes == other.bytes;
  }
  bool operator!=(ElementType other) const { return !(*this == other); }

  Kind kind;
  uint8_t bytes;
};

/// The type of a tensor in memory.
struct ValueType {
  /// As in `2x3xf32`.
  std::string str() const;
  /// Gives nothing if a size is negative or the product overflows.
  std::optional<int64_t> getByteSize() const;

  ElementType element;
  llvm::SmallVector<int64_t> shape;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_ELEMENTTYPE_H
