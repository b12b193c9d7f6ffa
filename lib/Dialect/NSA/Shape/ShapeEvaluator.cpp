//===- ShapeEvaluator.cpp - What a shape rule runs on ---------------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

#include "Support/Elements.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr int64_t kMaxSize = std::numeric_limits<int64_t>::max();

/// A splat can claim any length in a few bytes. Longer ones are left to run
/// time, so that no pass spends minutes on one.
static constexpr int64_t kMaxScannedSplat = int64_t{1} << 22;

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
// Inputs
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
  shape.resize(sizes.size());
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (ShapedType::isStatic(size))
      shape[dim].known = size;
    else
      shape[dim] = readSize(operand.index, dim);
    shape[dim].origin = Origin{operand.index, static_cast<int>(dim)};
  }
  if (isKnownToOverflow(shape))
    expectCountable(shape, "'" + operand.name + "'");
}

/// The entries of a constant list that is worth reading, or null.
static DenseIntElementsAttr getEntries(Attribute constant) {
  auto entries =
      dyn_cast_if_present<DenseIntElementsAttr>(getDenseElements(constant));
  if (!entries || !(entries.getElementType().isInteger(32) ||
                    entries.getElementType().isInteger(64) ||
                    entries.getElementType().isIndex()))
    return nullptr;
  return entries.isSplat() && entries.size() > kMaxScannedSplat ? nullptr
                                                                : entries;
}

Size ShapeEvaluator::getIndex(unsigned operand) {
  auto constant = dyn_cast_if_present<IntegerAttr>(operands[operand].constant);
  Size index =
      constant ? Size(constant.getValue().getSExtValue()) : readIndex(operand);
  index.origin = Origin{operand, Origin::kElements};
  return index;
}

Size ShapeEvaluator::getEntry(const RuleOperand &operand,
                              ArrayRef<Size> position) {
  if (fault)
    return 0;
  DenseIntElementsAttr entries = getEntries(operands[operand.index].constant);
  bool isKnown =
      entries && entries.getType().getRank() == int64_t(position.size());
  int64_t offset = 0;
  for (size_t dim = 0; isKnown && dim < position.size(); ++dim) {
    int64_t size = entries.getType().getDimSize(dim);
    isKnown = position[dim].known >= 0 && position[dim].known < size;
    offset = isKnown ? offset * size + *position[dim].known : 0;
  }
  Size entry = isKnown ? Size((*(entries.begin() + offset)).getSExtValue())
                       : readEntry(operand.index, position);
  entry.origin = Origin{operand.index, Origin::kElements};
  return entry;
}

Shape ShapeEvaluator::loop(const Size &count, ArrayRef<RuleOperand> reads,
                           Shape state, LoopStep step) {
  if (fault)
    return state;
  bool isConstant = count.known && !isInEmittedLoop;
  for (const RuleOperand &operand : reads) {
    if (!llvm::is_contained(scannedOperands, operand.index))
      scannedOperands.push_back(operand.index);
    isConstant = isConstant && getEntries(operands[operand.index].constant);
  }
  if (count.known == 0)
    return state;
  if (!isConstant) {
    hasOpenRequirement = true;
    llvm::SaveAndRestore inLoop(isInEmittedLoop, true);
    return emitLoop(count, state, step);
  }
  for (int64_t position = 0; position < *count.known && !fault; ++position)
    state = step(position, std::move(state));
  return state;
}

void ShapeEvaluator::forEach(const Size &count, ArrayRef<RuleOperand> reads,
                             function_ref<void(Size)> body) {
  loop(count, reads, {}, [&](Size position, const Shape &) {
    body(position);
    return Shape();
  });
}

Shape ShapeEvaluator::scan(const RuleOperand &list, Shape state,
                           ScanStep step) {
  return loop(getShape(list, 1).front(), list, std::move(state),
              [&](Size position, Shape state) {
                return step(position, getEntry(list, position),
                            std::move(state));
              });
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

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

//===----------------------------------------------------------------------===//
// Requirements
//===----------------------------------------------------------------------===//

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
  if (!condition.isFalse())
    return;
  SmallVector<Origin, 2> origins;
  for (const Size &size : sizes)
    if (size.origin)
      origins.push_back(*size.origin);
  fault = ShapeFault{substituteKnown(message, sizes), origins};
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
    requireFit(either(hasZero, atMost(size, div(kMaxSize, max(count, 1)))),
               "expected the number of elements of " + what +
                   " to fit in 64 bits, but {} times {} overflows",
               {count, size});
    count = select(hasZero, 0, count);
    count = mul(count, size);
  }
}

Size ShapeEvaluator::addCount(const RuleOperand &list, const Size &position,
                              const Size &entry, const Size &total) {
  require(atMost(0, entry),
          "expected entry {} of '" + list.name +
              "' to be at least 0, but found the negative value {}",
          {position, entry});
  requireFit(atMost(entry, sub(kMaxSize, total)),
             "expected the sum of '" + list.name +
                 "' to fit in 64 bits, but {} plus {} overflows",
             {total, entry});
  return add(total, entry);
}

Size ShapeEvaluator::sumCounts(const RuleOperand &list) {
  auto addEntry = [&](Size position, Size entry, Shape total) -> Shape {
    return {addCount(list, position, entry, total.front())};
  };
  auto checkedSum = [&] { return scan(list, {0}, addEntry).front(); };
  Size count = getShape(list, 1).front();
  if (fault || count.known == 0 || getEntries(operands[list.index].constant))
    return checkedSum();
  return emitSum(list.index, checkedSum);
}

void ShapeEvaluator::requireDistinct(const Size &count,
                                     ArrayRef<RuleOperand> reads,
                                     const SizeMap &getKey,
                                     const Twine &message) {
  SizeMap lookUp =
      fault || count.known == 0 ? nullptr : emitFirstPositions(count, getKey);
  DenseMap<uint64_t, int64_t> constants;
  auto findFirst = [&](const Size &key, const Size &position) -> Size {
    if (key.known && position.known)
      return constants.try_emplace(*key.known + 1, *position.known)
          .first->second;
    if (lookUp)
      return lookUp(key);
    auto search = [&](Size other, Shape first) -> Shape {
      Size found = select(equal(getKey(other), key), other, position);
      return {min(first[0], found)};
    };
    return loop(select(equal(key, -1), 0, position), reads, {position},
                search)[0];
  };
  forEach(count, reads, [&](Size position) {
    Size key = getKey(position), first = findFirst(key, position);
    Condition isNone = equal(key, -1);
    require(either(isNone, equal(first, position)), message,
            {first, position, key});
  });
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

RuleResult &ShapeEvaluator::addResult(Type elementType,
                                      std::optional<ArrayRef<Size>> shape) {
  RuleResult &result = results.emplace_back();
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
  if (!result.shape)
    result.shape.emplace(rank);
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
  result.encoding = ranked.getEncoding();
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
