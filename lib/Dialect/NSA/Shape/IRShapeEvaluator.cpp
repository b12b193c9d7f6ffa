//===- IRShapeEvaluator.cpp - Shape rules as run-time code ----------------===//

#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

Shape IRShapeEvaluator::getResultShape(unsigned index) const {
  const std::optional<Shape> &inferred = getResults()[index].shape;
  if (!getFault())
    return *inferred;
  auto declared = cast<TensorType>(op->getResult(index).getType());
  if (!declared.hasRank())
    return Shape(inferred ? inferred->size() : 1, 0);
  return llvm::map_to_vector<4>(declared.getShape(), [](int64_t size) {
    return Size(ShapedType::isStatic(size) ? size : 0);
  });
}

Value IRShapeEvaluator::materialize(const Size &size) {
  if (size.known)
    return arith::ConstantIndexOp::create(builder, op->getLoc(), *size.known);
  assert(size.value && "every size of a ranked operand can be computed");
  return size.value;
}

Value IRShapeEvaluator::materialize(Condition condition) {
  if (!condition.known)
    return condition.value;
  return arith::ConstantOp::create(builder, op->getLoc(),
                                   builder.getBoolAttr(*condition.known));
}

OpFoldResult IRShapeEvaluator::getFoldResult(const Size &size) {
  if (size.known)
    return builder.getIndexAttr(*size.known);
  return size.value;
}

Size IRShapeEvaluator::readSize(unsigned operand, int64_t dim) {
  return Size(builder.createOrFold<tensor::DimOp>(
      op->getLoc(), getOperandValue(operand), dim));
}

Size IRShapeEvaluator::readEntry(unsigned operand, Value position) {
  Value list = getOperandValue(operand);
  auto type = cast<TensorType>(list.getType());
  if (!type.hasRank())
    list = tensor::CastOp::create(builder, op->getLoc(),
                                  type.clone({ShapedType::kDynamic}), list);
  Value entry =
      tensor::ExtractOp::create(builder, op->getLoc(), list, position);
  return Size(arith::IndexCastOp::create(builder, op->getLoc(),
                                         builder.getIndexType(), entry));
}

Size IRShapeEvaluator::emit(Arithmetic kind, const Size &lhs, const Size &rhs) {
  Location loc = op->getLoc();
  Value a = materialize(lhs), b = materialize(rhs);
  switch (kind) {
  case Arithmetic::Add:
    return Size(builder.createOrFold<arith::AddIOp>(loc, a, b));
  case Arithmetic::Sub:
    return Size(builder.createOrFold<arith::SubIOp>(loc, a, b));
  case Arithmetic::Mul:
    return Size(builder.createOrFold<arith::MulIOp>(loc, a, b));
  case Arithmetic::Div:
    return Size(builder.createOrFold<arith::DivSIOp>(loc, a, b));
  // Not selects, on whose chains upstream's value bounds take exponential time.
  case Arithmetic::Min:
    return Size(builder.createOrFold<arith::MinSIOp>(loc, a, b));
  case Arithmetic::Max:
    return Size(builder.createOrFold<arith::MaxSIOp>(loc, a, b));
  }
  llvm_unreachable("unknown arithmetic");
}

Condition IRShapeEvaluator::emit(Comparison kind, const Size &lhs,
                                 const Size &rhs) {
  auto predicate = kind == Comparison::Equal ? arith::CmpIPredicate::eq
                                             : arith::CmpIPredicate::sle;
  Value a = materialize(lhs), b = materialize(rhs);
  return Condition(arith::CmpIOp::create(builder, op->getLoc(), predicate, a, b)
                       .getResult());
}

Condition IRShapeEvaluator::emitEither(Condition lhs, Condition rhs) {
  return Condition(
      arith::OrIOp::create(builder, op->getLoc(), lhs.value, rhs.value)
          .getResult());
}

Size IRShapeEvaluator::emitSelect(Condition condition, const Size &ifTrue,
                                  const Size &ifFalse) {
  Value a = materialize(ifTrue), b = materialize(ifFalse);
  return Size(builder.createOrFold<arith::SelectOp>(op->getLoc(),
                                                    condition.value, a, b));
}

Shape IRShapeEvaluator::emitScan(unsigned operand, const Size &count,
                                 ArrayRef<Size> state, ScanStep step) {
  auto toValues = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector(
        sizes, [&](const Size &size) { return materialize(size); });
  };
  auto toSizes = [](ValueRange values) {
    return llvm::map_to_vector<4>(values, [](Value v) { return Size(v); });
  };
  Value first = materialize(Size(0)), end = materialize(count);
  Value one = materialize(Size(1));
  auto loop = scf::ForOp::create(
      builder, op->getLoc(), first, end, one, toValues(state),
      [&](OpBuilder &, Location loc, Value position, ValueRange carried) {
        Size entry = readEntry(operand, position);
        Shape next = step(Size(position), entry, toSizes(carried));
        scf::YieldOp::create(builder, loc, toValues(next));
      });
  return toSizes(loop.getResults());
}

void IRShapeEvaluator::emitCheck(Condition condition, const Twine &message,
                                 ArrayRef<Size> sizes) {
  if (!emitsChecks)
    return;
  SmallVector<Value> values;
  for (const Size &size : sizes)
    if (!size.known)
      values.push_back(size.value);
  CheckOp::create(
      builder, op->getLoc(), materialize(condition),
      substituteKnown("'" + op->getName().getStringRef() + "' op " + message,
                      sizes),
      values);
}
