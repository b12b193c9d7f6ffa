//===- Rules.h - The transfers of other dialects' ops -----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_RULES_H
#define LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_RULES_H

#include "Dialect/NSA/Transforms/Inference/Transfer.h"

namespace mlir::nsa::inference {

/// For the tensor dialect, whose ops have no inference interface.
Transfer transferTensorOp(Operation *op, ArrayRef<Fact> operands);

/// For an op with one of MLIR's inference interfaces.
Transfer transferInferring(Operation *op, ArrayRef<Fact> operands);

/// \name What the rules share
/// @{
Transfer keepDeclared(Operation *op);
Transfer fail(std::string message, ArrayRef<Origin> origins);

/// The first dimension in which two ranked types conflict, or `Origin::kRank`.
int findConflict(Type lhs, Type rhs);

/// Says how `lhs` and `rhs` differ in `dim`.
std::string describeConflict(Type lhs, Type rhs, int dim);

/// Origins that stand for the operands' whole types.
SmallVector<Origin> blameOperands(ArrayRef<Fact> operands);

/// Adds the shapes of `inferred` to the declared results of `op`.
Transfer sharpenResults(Operation *op, TypeRange inferred,
                        ArrayRef<Fact> operands);

/// Finds what `shapes`, one for each operand, say together, and gives it to
/// `finish`. At least one of them is a tensor.
Transfer mergeShapes(ArrayRef<Fact> operands, ArrayRef<Type> shapes,
                     StringRef expectation,
                     function_ref<Transfer(Type)> finish);
/// @}

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_RULES_H
