//===- KernelEvaluator.cpp - Shape rules in a kernel ----------------------===//
//
// One thread would take as long over the counts as all threads take over narrow
// rows. So groups are summed side by side, and the rule's own scan runs only to
// name a fault.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Kernels/KernelEvaluator.h"

using namespace mlir;
using namespace mlir::nsa;

/// Stands for a count that is negative or vast. A group of these still fits.
static constexpr int64_t kSaturated =
    (int64_t{1} << 62) / KernelEvaluator::kCountsPerGroup;

static Size saturate(KernelBuilder &b, const Size &count) {
  Value limit = b.index(kSaturated);
  return Value(arith::MinUIOp::create(b, count.value, limit));
}

Value KernelEvaluator::getGroupSums(unsigned operand) {
  Value &sums = groupSums[operand];
  if (sums)
    return sums;
  enum : uint8_t { Group, Member };
  Size entries = getOperandShape(op->getOpOperand(operand)).front();
  Size groups = countGroups(entries, kCountsPerGroup);
  Size length = min(entries, kCountsPerGroup);
  auto addMember = [&](ValueRange elements) {
    // The last group reaches back, so that it too is read in whole vectors.
    Size first = mul(b.getLoopIndex(Group), kCountsPerGroup);
    Size position =
        add(b.getLoopIndex(Member), min(first, sub(entries, length)));
    Size count = saturate(b, readEntry(operand, position));
    return b.add(elements.back(), select(atMost(first, position), count, 0));
  };
  Indexed members = b.createRange(Member, length);
  return sums = b.createGeneric(
             members, {b.createZeros(groups, b.getIndexType()), {Group}},
             addMember);
}

Size KernelEvaluator::emitSum(unsigned operand,
                              function_ref<Size()> checkedSum) {
  Value sums = getGroupSums(operand);
  auto addGroup = [&](Size group, ValueRange total) -> Values {
    return {saturate(b, add(Size(total[0]), b.extractSize(sums, group))).value};
  };
  Size groups(b.createOrFold<tensor::DimOp>(sums, 0));
  Size total(b.loop(0, groups, b.index(0), addGroup).front());
  return Size(b.choose(
                   equal(total, kSaturated),
                   [&]() -> Values { return {b.index(checkedSum())}; },
                   [&]() -> Values { return {total.value}; })
                  .front());
}
