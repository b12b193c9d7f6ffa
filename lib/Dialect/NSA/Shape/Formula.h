//===- Formula.h - The text of nsa.sizes and nsa.assume ---------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SHAPE_FORMULA_H
#define LIB_DIALECT_NSA_SHAPE_FORMULA_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::nsa {

constexpr unsigned kMaxFormulaNesting = 64;

/// An integer expression in Python's syntax. It points into its text.
struct Formula {
  struct Step {
    enum Kind : uint8_t { Number, Name, Add, Sub, Mul, Div, Mod, Min, Max };
    Kind kind;
    int64_t number = 0;
    StringRef name = {};
  };

  /// The name that it consists of, or nothing.
  StringRef getLoneName() const {
    return steps.size() == 1 ? steps.front().name : "";
  }
  /// Whether it is `_`.
  bool isBlank() const { return steps.empty(); }

  StringRef text;
  /// In postfix order, so that a long sum needs no recursion.
  SmallVector<Step, 1> steps;
};

struct Comparison {
  enum Kind : uint8_t { Equal, Unequal, AtMost, AtLeast, Less, Greater };
  Formula lhs;
  Kind kind;
  Formula rhs;
  StringRef text;
};

/// Reads formulas and blanks with commas between them.
llvm::Expected<SmallVector<Formula>> parseSizes(StringRef text);

/// Reads one comparison, or a chain such as `1 <= T <= 8192`.
llvm::Expected<SmallVector<Comparison, 1>> parseComparisons(StringRef text);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SHAPE_FORMULA_H
