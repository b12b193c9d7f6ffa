//===- ShapeEvaluator.cpp - A rule's operands and results -----------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::nsa;

static bool isKnownToOverflow(ArrayRef<Size> shape) {
  int64_t count = 1;
  bool overflows = false;
  for (const Size &size : shape) {
    if (!size.known || size.known == 0)
      return false;
    overflows |= llvm::MulOverflow(count, *size.known, count) != 0;
  }
  return overflows;
}

TensorType RuleResult::getType() const {
  if (!shape)
    return UnrankedTensorType::get(elementType);
  auto sizes = llvm::map_to_vector<4>(*shape, [](const Size &size) {
    return size.known.value_or(ShapedType::kDynamic);
  });
  return RankedTensorType::get(sizes, elementType, encoding);
}

SmallVector<OperandInfo, 4> nsa::describeOperands(ValueRange values) {
  return llvm::map_to_vector<4>(values, [](Value value) {
    Attribute constant;
    if (value)
      matchPattern(value, m_Constant(&constant));
    return OperandInfo(value ? value.getType() : Type(), constant);
  });
}

ShapeEvaluator::ShapeEvaluator(Operation *op)
    : ShapeEvaluator(describeOperands(op->getOperands()), getTargetChip(op),
                     op->getOperands()) {}

void ShapeEvaluator::run(ShapeRuleOpInterface op) {
  op.evaluateShapeRule(*this);
  expectResults(op->getResultTypes());
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

RuleOperand ShapeEvaluator::getOperand(unsigned index, StringRef name) {
  if (!segments.empty())
    index = segments[index] == 0 ? operands.size()
                                 : llvm::sum_of(segments.take_front(index));
  if (index >= operands.size() || !operands[index].type) {
    fail("requires operand '" + name + "'");
    return {index, name, nullptr, nullptr};
  }
  auto type = dyn_cast<TensorType>(operands[index].type);
  if (!type)
    fail("expected '" + name + "' to be a tensor, but found " +
         debugString(operands[index].type));
  return {index, name, type, type ? type.getElementType() : nullptr};
}

std::optional<RuleOperand> ShapeEvaluator::getOptionalOperand(unsigned index,
                                                              StringRef name) {
  if (segments.empty() ? index >= operands.size() : segments[index] == 0)
    return std::nullopt;
  return getOperand(index, name);
}

int64_t ShapeEvaluator::getAttribute(IntegerAttr attr, StringRef name,
                                     int64_t minimum) {
  if (!attr || !attr.getType().isSignlessInteger(64)) {
    fail("requires attribute '" + name + "', an i64");
    return minimum;
  }
  require(attr.getInt() >= minimum,
          "expected '" + name + "' to be at least {}, but found {}",
          {minimum, attr.getInt()});
  return std::max(attr.getInt(), minimum);
}

Shape ShapeEvaluator::getShape(const RuleOperand &operand, int64_t rank) {
  Shape shape;
  auto ranked = dyn_cast_if_present<RankedTensorType>(operand.type);
  if (operand.type && !ranked) {
    Size found = readRank(operand.index);
    require(equal(found, rank),
            "expected '" + operand.name +
                "' to have rank {}, but found rank {}",
            {rank, found});
    readShape(operand, SmallVector<int64_t>(rank, ShapedType::kDynamic), shape);
  } else if (ranked && ranked.getRank() == rank) {
    readShape(operand, ranked.getShape(), shape);
  } else {
    if (ranked)
      fail("expected '" + operand.name + "' to have rank " + Twine(rank) +
               ", but found rank " + Twine(ranked.getRank()),
           Origin{operand.index, Origin::kRank});
    shape.assign(rank, 0);
  }
  return shape;
}

std::optional<Shape>
ShapeEvaluator::getShapeIfRanked(const RuleOperand &operand, int64_t minRank) {
  std::optional<Shape> shape;
  auto ranked = dyn_cast_if_present<RankedTensorType>(operand.type);
  if (!ranked)
    hasOpenRequirement = true;
  else if (ArrayRef<int64_t> sizes = ranked.getShape();
           static_cast<int64_t>(sizes.size()) >= minRank)
    readShape(operand, sizes, shape.emplace());
  else
    fail("expected '" + operand.name + "' to have rank " + Twine(minRank) +
             " or more, but found rank " + Twine(sizes.size()),
         Origin{operand.index, Origin::kRank});
  return shape;
}

/// Writes in place, as copies of shapes show in the time to verify a module.
void ShapeEvaluator::readShape(const RuleOperand &operand,
                               ArrayRef<int64_t> sizes, Shape &shape) {
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    Size &added = ShapedType::isStatic(size)
                      ? shape.emplace_back(size)
                      : shape.emplace_back(readSize(operand.index, dim));
    added.origin = Origin{operand.index, static_cast<int>(dim)};
  }
  if (isKnownToOverflow(shape))
    expectCountable(shape, "'" + operand.name + "'");
}

Size ShapeEvaluator::getIndex(unsigned operand) {
  auto constant = dyn_cast_if_present<IntegerAttr>(operands[operand].constant);
  Size index =
      constant ? Size(constant.getValue().getSExtValue()) : readIndex(operand);
  index.origin = Origin{operand, Origin::kElements};
  return index;
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

RuleResult &ShapeEvaluator::addResult(Type elementType,
                                      std::optional<ArrayRef<Size>> shape) {
  // Unlike `emplace_back`, this does not zero the room for a shape.
  results.resize_for_overwrite(results.size() + 1);
  RuleResult &result = results.back();
  result.elementType = elementType;
  if (!shape)
    return result;
  result.shape.emplace(*shape);
  if (isKnownToOverflow(*shape))
    expectCountable(*shape, "the result");
  return result;
}

void ShapeEvaluator::addResultLike(const RuleOperand &model,
                                   std::optional<ArrayRef<Size>> shape) {
  RuleResult &result = addResult(model.elementType, shape);
  auto type = dyn_cast_if_present<RankedTensorType>(model.type);
  if (type && result.shape && result.shape->size() == type.getShape().size())
    result.encoding = type.getEncoding();
}

void ShapeEvaluator::expectResults(TypeRange declared) {
  if (declared.size() != results.size())
    return fail("expected " + Twine(results.size()) + " results, but found " +
                Twine(declared.size()));
  for (auto [index, type] : llvm::enumerate(declared)) {
    if (fault || !type)
      continue;
    if (auto tensor = dyn_cast<TensorType>(type))
      expectResult(index, tensor);
    else
      fail("expected a tensor result, but found " + debugString(type));
  }
}

void ShapeEvaluator::expectResult(unsigned index, TensorType declared) {
  RuleResult &result = results[index];
  if (declared.getElementType() != result.elementType)
    return fail("expected result #" + Twine(index) + " to have element type " +
                debugString(result.elementType) + ", but it is declared with " +
                debugString(declared.getElementType()));
  auto ranked = dyn_cast<RankedTensorType>(declared);
  if (!ranked)
    return;
  ArrayRef<int64_t> sizes = ranked.getShape();
  size_t rank = sizes.size();
  result.encoding = ranked.getEncoding();
  if (!result.shape) {
    hasOpenRequirement = true;
    result.shape = llvm::map_to_vector<4>(sizes, [](int64_t size) {
      return ShapedType::isStatic(size) ? Size(size) : Size();
    });
    return;
  }
  Shape &shape = *result.shape;
  if (shape.size() != rank) {
    SmallVector<Origin> origins;
    for (const Size &size : shape)
      if (size.origin)
        origins.push_back({size.origin->operand, Origin::kRank});
    return fail("inferred rank " + Twine(shape.size()) + " for result #" +
                    Twine(index) + ", which is incompatible with its " +
                    "declared rank " + Twine(rank),
                origins);
  }
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (ShapedType::isDynamic(size) || shape[dim].known == size)
      continue;
    require(equal(shape[dim], size),
            "inferred size {} for dimension " + Twine(dim) + " of result #" +
                Twine(index) +
                ", which is incompatible with its declared size {}",
            {shape[dim], size});
    if (shape[dim].known)
      continue;
    // The declared size holds wherever the rule put the same unknown.
    Size unknown = std::exchange(shape[dim], size);
    for (RuleResult &other : results)
      if (other.shape)
        for (Size &same : *other.shape)
          if (areSame(same, unknown))
            same = size;
  }
}
