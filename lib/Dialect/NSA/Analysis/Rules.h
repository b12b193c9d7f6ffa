//===- Rules.h - The transfers of other dialects' ops -----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_RULES_H
#define LIB_DIALECT_NSA_ANALYSIS_RULES_H

#include "Dialect/NSA/Analysis/Transfer.h"

namespace mlir::nsa::inference {

/// For an op with one of MLIR's inference interfaces.
Transfer transferInferring(Operation *op, ArrayRef<Fact> operands);

/// What TOSA requires of `op` beyond its inference, which gave `results`.
std::optional<ShapeFault> findTosaFault(Operation *op, ArrayRef<Fact> operands,
                                        ArrayRef<Fact> results);

/// \name What the rules share
/// @{
Transfer keepDeclared(Operation *op);
Transfer fail(std::string message, ArrayRef<Origin> origins = {});

/// The first dimension in which two ranked types conflict, or `Origin::kRank`.
int findConflict(Type lhs, Type rhs);

/// Says how `lhs` and `rhs` differ in `dim`.
std::string describeConflict(Type lhs, Type rhs, int dim);

/// Another dialect's `error`, with the types that caused it.
std::string addOperandTypes(StringRef error, ArrayRef<Fact> operands);

/// Adds the shapes of `inferred` to the declared results of `op`.
Transfer sharpenResults(Operation *op, TypeRange inferred);
/// @}

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_RULES_H
