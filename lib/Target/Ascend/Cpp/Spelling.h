//===- Spelling.h - Names, text and numbers in C++ --------------*- C++ -*-===//
//
// Whatever comes from the IR passes through these functions, so it can never
// end a comment or a string early.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_ASCEND_CPP_SPELLING_H
#define LIB_TARGET_ASCEND_CPP_SPELLING_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

#include <string>

namespace mlir::ascend {

/// An identifier that starts with `prefix` and differs for each `name`.
std::string spellIdentifier(StringRef prefix, StringRef name);

inline constexpr StringLiteral kBodyPrefix = "body";

/// The C++ function that holds the body of `function`.
std::string spellBodyName(StringRef function);

/// A string literal on one line. It is also safe at the end of a `//` comment.
std::string spellString(StringRef text);

/// A string literal of how an error at `loc` starts.
std::string spellErrorPrefix(Location loc);

/// A literal of a scalar. An f16 or a bf16 is its bits.
std::string spellScalar(TypedAttr value);

/// String literals that hold the elements' little-endian bytes.
std::string spellBytes(DenseElementsAttr elements);

/// The C++ type of a scalar, a device tensor, a host array or the stream.
std::string spellType(Type type);

} // namespace mlir::ascend

#endif // LIB_TARGET_ASCEND_CPP_SPELLING_H
