//===- SizeArithmetic.cpp - How a rule computes ---------------------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nsa;

Size::Size(Value value) : value(value) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    known = constant.getSExtValue();
}

Condition::Condition(Value value) : value(value) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    known = constant.isOne();
}

Size ShapeEvaluator::compute(Arithmetic kind, const Size &lhs,
                             const Size &rhs) {
  auto fold = [kind](int64_t a, int64_t b) -> int64_t {
    // Wraps, since a rule runs on after a requirement has failed.
    int64_t result = 0;
    if (kind == Arithmetic::Add)
      llvm::AddOverflow(a, b, result);
    else if (kind == Arithmetic::Sub)
      llvm::SubOverflow(a, b, result);
    else if (kind == Arithmetic::Mul)
      llvm::MulOverflow(a, b, result);
    else if (b > 0)
      result = a / b;
    return result;
  };
  Size result = lhs.known && rhs.known ? Size(fold(*lhs.known, *rhs.known))
                                       : emit(kind, lhs, rhs);
  result.origin = lhs.origin ? lhs.origin : rhs.origin;
  if (result.origin)
    result.origin->isDerived = true;
  return result;
}

Size ShapeEvaluator::add(const Size &lhs, const Size &rhs) {
  return compute(Arithmetic::Add, lhs, rhs);
}

Size ShapeEvaluator::sub(const Size &lhs, const Size &rhs) {
  return compute(Arithmetic::Sub, lhs, rhs);
}

Size ShapeEvaluator::mul(const Size &lhs, const Size &rhs) {
  if (lhs.known == 0 || rhs.known == 0)
    return 0;
  return compute(Arithmetic::Mul, lhs, rhs);
}

Size ShapeEvaluator::div(const Size &lhs, const Size &rhs) {
  return compute(Arithmetic::Div, lhs, rhs);
}

Size ShapeEvaluator::countGroups(const Size &size, const Size &perGroup) {
  return select(equal(size, 0), 0, add(div(sub(size, 1), perGroup), 1));
}

Size ShapeEvaluator::min(const Size &lhs, const Size &rhs) {
  if (lhs.known && rhs.known)
    return *lhs.known <= *rhs.known ? lhs : rhs;
  return areSame(lhs, rhs) ? lhs : emit(Arithmetic::Min, lhs, rhs);
}

Size ShapeEvaluator::max(const Size &lhs, const Size &rhs) {
  if (lhs.known && rhs.known)
    return *lhs.known <= *rhs.known ? rhs : lhs;
  return areSame(lhs, rhs) ? lhs : emit(Arithmetic::Max, lhs, rhs);
}

Size ShapeEvaluator::product(ArrayRef<Size> sizes) {
  Size result = 1;
  for (const Size &size : sizes)
    result = mul(result, size);
  return result;
}

std::optional<int32_t>
ShapeEvaluator::getSizeClass(const Origin &origin) const {
  size_t place = origin.dim;
  for (const OperandInfo &earlier :
       ArrayRef(operands).take_front(origin.operand))
    if (auto type = dyn_cast<RankedTensorType>(earlier.type))
      place += type.getRank();
  return place < sizeClasses.size() ? std::optional(sizeClasses[place])
                                    : std::nullopt;
}

bool ShapeEvaluator::areSame(const Size &lhs, const Size &rhs) const {
  if (lhs.known || rhs.known)
    return lhs.known == rhs.known;
  if (lhs.value && lhs.value == rhs.value)
    return true;
  if (!lhs.origin || !rhs.origin)
    return false;
  const Origin &a = *lhs.origin, &b = *rhs.origin;
  if (a.isDerived || b.isDerived || a.dim < 0 || b.dim < 0)
    return false;
  if (!sizeClasses.empty() && getSizeClass(a) &&
      getSizeClass(a) == getSizeClass(b))
    return true;
  return a.dim == b.dim &&
         (a.operand == b.operand ||
          (!values.empty() && values[a.operand] == values[b.operand]));
}

Size ShapeEvaluator::select(Condition condition, const Size &ifTrue,
                            const Size &ifFalse) {
  if (condition.known)
    return *condition.known ? ifTrue : ifFalse;
  if (areSame(ifTrue, ifFalse))
    return ifTrue;
  return emitSelect(condition, ifTrue, ifFalse);
}

Condition ShapeEvaluator::equal(const Size &lhs, const Size &rhs) {
  if (areSame(lhs, rhs))
    return true;
  if (lhs.known && rhs.known)
    return false;
  return emit(Comparison::Equal, lhs, rhs);
}

Condition ShapeEvaluator::atMost(const Size &lhs, const Size &rhs) {
  if (lhs.known && rhs.known)
    return *lhs.known <= *rhs.known;
  bool isDimension =
      rhs.origin && !rhs.origin->isDerived && rhs.origin->dim >= 0;
  if (isDimension && lhs.known && *lhs.known <= 0)
    return true;
  return emit(Comparison::AtMost, lhs, rhs);
}

Condition ShapeEvaluator::either(Condition lhs, Condition rhs) {
  if (lhs.known)
    return *lhs.known ? lhs : rhs;
  if (rhs.known)
    return *rhs.known ? rhs : lhs;
  return emit(Logic::Either, lhs, rhs);
}

Condition ShapeEvaluator::both(Condition lhs, Condition rhs) {
  if (lhs.known)
    return *lhs.known ? rhs : lhs;
  if (rhs.known)
    return *rhs.known ? lhs : rhs;
  return emit(Logic::Both, lhs, rhs);
}

Condition ShapeEvaluator::isEmpty(ArrayRef<Size> shape) {
  Condition hasZero = false;
  for (const Size &size : shape)
    hasZero = either(hasZero, equal(size, 0));
  return hasZero;
}
