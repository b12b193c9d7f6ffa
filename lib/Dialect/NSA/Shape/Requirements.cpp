//===- Requirements.cpp - What a rule requires of sizes -------------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;

std::string ShapeEvaluator::substituteKnown(const Twine &message,
                                            ArrayRef<Size> sizes) {
  std::string format = message.str(), text;
  StringRef rest = format;
  for (const Size &size : sizes) {
    auto [before, after] = rest.split("{}");
    text += before;
    text += size.known ? std::to_string(*size.known) : "{}";
    rest = after;
  }
  return text + rest.str();
}

void ShapeEvaluator::fail(const Twine &message, ArrayRef<Origin> origins) {
  if (fault)
    return;
  emitCheck(false, message, {});
  fault = ShapeFault{message.str(), SmallVector<Origin, 2>(origins)};
}

void ShapeEvaluator::require(Condition condition, const Twine &message,
                             ArrayRef<Size> sizes) {
  if (fault || condition.isTrue())
    return;
  hasOpenRequirement = true;
  emitCheck(condition, message, sizes);
  // A loop of unknown length may never get here.
  if (!condition.isFalse() || isInEmittedLoop)
    return;
  SmallVector<Origin, 2> origins;
  for (const Size &size : sizes)
    if (size.origin)
      origins.push_back(*size.origin);
  std::string text = substituteKnown(message, sizes);
  fault = ShapeFault{llvm::join(llvm::split(text, "{}"), "?"), origins};
}

void ShapeEvaluator::requireFit(Condition condition, const Twine &message,
                                ArrayRef<Size> sizes) {
  llvm::SaveAndRestore ruling(isRulingOutOverflow, true);
  require(condition, message, sizes);
}

Size ShapeEvaluator::expectSize(const RuleOperand &operand,
                                ArrayRef<Size> shape, unsigned dim,
                                const Size &expected, const Twine &reason) {
  require(equal(shape[dim], expected),
          "expected dimension " + Twine(dim) + " of '" + operand.name +
              "' to be {} (" + reason + "), but found {}",
          {expected, shape[dim]});
  return shape[dim].known && !expected.known ? shape[dim] : expected;
}

void ShapeEvaluator::expectSameElementType(const RuleOperand &operand,
                                           const RuleOperand &model) {
  if (fault || operand.elementType == model.elementType)
    return;
  fail("expected '" + operand.name + "' to have the element type of '" +
       model.name + "', " + debugString(model.elementType) + ", but found " +
       debugString(operand.elementType));
}

void ShapeEvaluator::expectCountable(ArrayRef<Size> shape, const Twine &what) {
  if (shape.size() < 2)
    return;
  Condition hasZero = isEmpty(shape);
  Size count = shape.front();
  for (const Size &size : shape.drop_front()) {
    requireFit(either(hasZero, atMost(size, div(INT64_MAX, max(count, 1)))),
               "expected the number of elements of " + what +
                   " to fit in 64 bits, but {} times {} overflows",
               {count, size});
    count = select(hasZero, 0, count);
    count = mul(count, size);
  }
}
