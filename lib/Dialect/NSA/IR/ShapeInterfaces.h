//===- ShapeInterfaces.h - A rule as the verifier runs it -------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_IR_SHAPEINTERFACES_H
#define LIB_DIALECT_NSA_IR_SHAPEINTERFACES_H

#include "Dialect/NSA/Shape/ShapeRule.h"

namespace mlir::nsa {

/// Runs the rule of `op` as the verifier does, on types and attributes alone,
/// as if it had the given types.
std::optional<ShapeFault> findTypeFault(ShapeRuleOpInterface op,
                                        TypeRange operands, TypeRange results);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_SHAPEINTERFACES_H
