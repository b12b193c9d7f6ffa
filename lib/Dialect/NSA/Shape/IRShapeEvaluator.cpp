//===- IRShapeEvaluator.cpp - Shape rules as run-time code ----------------===//

#include "Dialect/NSA/Shape/IRShapeEvaluator.h"

#include "Dialect/NSA/IR/Checks.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

IRShapeEvaluator::IRShapeEvaluator(CodeBuilder &b, Operation *op,
                                   bool emitsChecks)
    : ShapeEvaluator(op), b(b), op(op), emitsChecks(emitsChecks) {
  if (auto equal =
          op->getAttrOfType<DenseI32ArrayAttr>(NSADialect::kEqualAttrName))
    setEqualSizes(equal);
}

Shape IRShapeEvaluator::getResultShape(unsigned index) const {
  const std::optional<Shape> &inferred = getResults()[index].shape;
  if (!getFault()) {
    Shape shape = *inferred;
    for (Value operand : op->getOperands())
      if (auto counted = operand.getDefiningOp<WithRowsOp>();
          counted && index == 0 && !shape.empty() && !shape[0].known)
        shape[0] = Value(counted.getRows());
    return shape;
  }
  auto declared = cast<TensorType>(op->getResult(index).getType());
  if (!declared.hasRank())
    return Shape(inferred ? inferred->size() : 1, 0);
  return llvm::map_to_vector<4>(declared.getShape(), [](int64_t size) {
    return Size(ShapedType::isStatic(size) ? size : 0);
  });
}

Shape IRShapeEvaluator::getOperandShape(OpOperand &operand) {
  return *getShapeIfRanked({operand.getOperandNumber(), "operand",
                            cast<TensorType>(operand.get().getType()),
                            /*elementType=*/nullptr});
}

Size IRShapeEvaluator::readRank(unsigned operand) {
  return b.createOrFold<tensor::RankOp>(getOperandValue(operand));
}

Size IRShapeEvaluator::readSize(unsigned operand, int64_t dim) {
  return b.createOrFold<tensor::DimOp>(getOperandValue(operand), dim);
}

Size IRShapeEvaluator::readIndex(unsigned operand) {
  return getOperandValue(operand);
}

Size IRShapeEvaluator::readEntry(unsigned operand, ArrayRef<Size> position) {
  Value list = getOperandValue(operand);
  auto type = cast<TensorType>(list.getType());
  if (!type.hasRank())
    list = tensor::CastOp::create(
        b,
        type.clone(SmallVector<int64_t>(position.size(), ShapedType::kDynamic)),
        list);
  Value entry = tensor::ExtractOp::create(
      b, list, llvm::map_to_vector(position, [&](const Size &index) {
        return b.index(index);
      }));
  return getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(),
                                         entry);
}

Size IRShapeEvaluator::emit(Arithmetic kind, const Size &lhs, const Size &rhs) {
  switch (kind) {
  case Arithmetic::Add:
    return b.add(lhs, rhs);
  case Arithmetic::Sub:
    return b.sub(lhs, rhs);
  case Arithmetic::Mul:
    return b.mul(lhs, rhs);
  case Arithmetic::Div: {
    Value dividend = b.index(lhs);
    return b.createOrFold<arith::DivSIOp>(dividend, b.index(rhs));
  }
  // Not selects, on whose chains upstream's value bounds take exponential time.
  case Arithmetic::Min:
    return b.min(lhs, rhs);
  case Arithmetic::Max:
    return b.max(lhs, rhs);
  }
  llvm_unreachable("unknown arithmetic");
}

Condition IRShapeEvaluator::emit(Comparison kind, const Size &lhs,
                                 const Size &rhs) {
  auto predicate = kind == Comparison::Equal ? arith::CmpIPredicate::eq
                                             : arith::CmpIPredicate::sle;
  Value left = b.index(lhs);
  return Value(arith::CmpIOp::create(b, predicate, left, b.index(rhs)));
}

Condition IRShapeEvaluator::emit(Logic kind, Condition lhs, Condition rhs) {
  return kind == Logic::Either ? b.either(lhs.value, rhs.value)
                               : b.both(lhs.value, rhs.value);
}

Size IRShapeEvaluator::emitSelect(Condition condition, const Size &ifTrue,
                                  const Size &ifFalse) {
  Value first = b.index(ifTrue);
  return b.select(condition.value, first, b.index(ifFalse));
}

Shape IRShapeEvaluator::emitLoop(const Size &count, ArrayRef<Size> state,
                                 LoopStep step) {
  auto toValues = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector(sizes,
                               [&](const Size &size) { return b.index(size); });
  };
  auto buildBody = [&](Value position, ValueRange carried) {
    return toValues(step(position, Shape(carried.begin(), carried.end())));
  };
  Values results = b.loop(0, count, toValues(state), buildBody);
  return Shape(results.begin(), results.end());
}

/// The table has an entry for each key up to the largest. Only those that are
/// written are read, so it needs no clearing.
ShapeEvaluator::SizeMap
IRShapeEvaluator::emitFirstPositions(const Size &count, const SizeMap &getKey) {
  auto widen = [&](Value position, ValueRange size) -> Values {
    return {b.max(size[0], b.add(getKey(position), 2))};
  };
  Values size = b.loop(0, count, b.index(1), widen);
  auto enterBackwards = [&](Value step, ValueRange table) -> Values {
    Value position = b.sub(b.sub(count, 1), step);
    Value entry = b.add(getKey(position), 1);
    return {tensor::InsertOp::create(b, position, table[0], entry)};
  };
  Value table =
      tensor::EmptyOp::create(b, ShapedType::kDynamic, b.getIndexType(), size);
  table = b.loop(0, count, table, enterBackwards).front();
  return [this, table](const Size &key) -> Size {
    return Value(tensor::ExtractOp::create(b, table, b.add(key, 1)));
  };
}

bool IRShapeEvaluator::isProvenEarlier(const Twine &message) const {
  Attribute proven = op->getAttr(NSADialect::kProvenAttrName);
  if (auto messages = dyn_cast_if_present<ArrayAttr>(proven))
    return llvm::is_contained(messages.getAsValueRange<StringAttr>(),
                              message.str());
  return isa_and_present<UnitAttr>(proven);
}

void IRShapeEvaluator::emitCheck(Condition condition, const Twine &message,
                                 ArrayRef<Size> sizes) {
  if (!emitsChecks || isProvenEarlier(message))
    return;
  SmallVector<Value> values;
  for (const Size &size : sizes)
    if (!size.known)
      values.push_back(size.value);
  buildCheck(b, op, b.truth(condition), substituteKnown(message, sizes),
             values);
}
