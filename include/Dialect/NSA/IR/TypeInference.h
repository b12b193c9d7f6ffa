//===- TypeInference.h - Result types without IR ----------------*- C++ -*-===//
//
// For importers, which know sizes before they build ops. An op's builder aborts
// on operands that do not fit; these functions return failure.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_IR_TYPEINFERENCE_H
#define DIALECT_NSA_IR_TYPEINFERENCE_H

#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/IR/NSAOps.h"

namespace mlir::nsa {

/// What is known about an operand.
struct OperandInfo {
  OperandInfo(Type type) : type(type) {}
  OperandInfo(DenseElementsAttr constant)
      : type(constant.getType()), constant(constant) {}
  OperandInfo(Type type, Attribute constant) : type(type), constant(constant) {}

  Type type;
  /// The operand's elements, or null.
  Attribute constant;
};

namespace detail {
FailureOr<SmallVector<Type>>
inferResultTypes(StringRef opName, function_ref<void(ShapeEvaluator &)> rule,
                 std::optional<Location> location,
                 ArrayRef<OperandInfo> operands, std::optional<Chip> chip);
} // namespace detail

/// The result types that an `OpT` with these operands and properties would
/// have in a module for `chip`. A failure is reported at `location`, if given.
///
///   FeedsRepeatOp::Properties properties;
///   properties.setOutputSize(builder.getI64IntegerAttr(15));
///   inferResultTypes<FeedsRepeatOp>(loc, {feedsType, timesType}, properties);
template <typename OpT>
FailureOr<SmallVector<Type>>
inferResultTypes(std::optional<Location> location,
                 ArrayRef<OperandInfo> operands,
                 const typename OpT::Properties &properties = {},
                 std::optional<Chip> chip = std::nullopt) {
  auto rule = [&](ShapeEvaluator &evaluator) {
    OpT::applyShapeRule(evaluator, properties);
  };
  return detail::inferResultTypes(OpT::getOperationName(), rule, location,
                                  operands, chip);
}

} // namespace mlir::nsa

#endif // DIALECT_NSA_IR_TYPEINFERENCE_H
