//===- Lists.cpp - How a rule reads lists and tables ----------------------===//

#include "Dialect/NSA/Shape/ShapeEvaluator.h"
#include "Support/Elements.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;

/// A splat can claim any length in a few bytes. Longer ones are left to run
/// time, so that no pass spends minutes on one.
static constexpr int64_t kMaxScannedSplat = int64_t{1} << 22;

/// The entries of a constant list that is worth reading, or null.
static DenseIntElementsAttr getEntries(OperandInfo &operand) {
  // Once for all entries, as a resource takes linear time to convert.
  operand.constant = getDenseElements(operand.constant);
  auto entries = dyn_cast_if_present<DenseIntElementsAttr>(operand.constant);
  if (!entries || !(entries.getElementType().isInteger(32) ||
                    entries.getElementType().isInteger(64) ||
                    entries.getElementType().isIndex()))
    return nullptr;
  return entries.isSplat() && entries.size() > kMaxScannedSplat ? nullptr
                                                                : entries;
}

Size ShapeEvaluator::getEntry(const RuleOperand &operand,
                              ArrayRef<Size> position) {
  if (fault)
    return 0;
  DenseIntElementsAttr entries = getEntries(operands[operand.index]);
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
    isConstant = isConstant && getEntries(operands[operand.index]);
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

Size ShapeEvaluator::addCount(const RuleOperand &list, const Size &position,
                              const Size &entry, const Size &total) {
  require(atMost(0, entry),
          "expected entry {} of '" + list.name +
              "' to be at least 0, but found the negative value {}",
          {position, entry});
  requireFit(atMost(entry, sub(INT64_MAX, total)),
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
  if (fault || count.known == 0 || getEntries(operands[list.index]))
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
