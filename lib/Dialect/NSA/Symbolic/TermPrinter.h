//===- TermPrinter.h - Terms as Python expressions --------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SYMBOLIC_TERMPRINTER_H
#define LIB_DIALECT_NSA_SYMBOLIC_TERMPRINTER_H

#include "Dialect/NSA/Symbolic/Term.h"

#include <string>

namespace mlir::nsa::sizes {

/// Whether a sum reads `T * N + T * D` or `T * (N + D)`.
enum class SumStyle : uint8_t { Expanded, Factored };

/// `term` as a person would write it, with `getName` for each leaf.
std::string printTerm(TermPool &pool, Term term, SumStyle style,
                      function_ref<std::string(const Atom *)> getName);

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SYMBOLIC_TERMPRINTER_H
