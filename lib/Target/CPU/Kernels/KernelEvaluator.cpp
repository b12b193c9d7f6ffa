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
  Size last = sub(entries, 1), groups = countGroups(entries, kCountsPerGroup);
  auto addMember = [&](ValueRange elements) {
    Size first = mul(Size(b.getLoopIndex(Group)), kCountsPerGroup);
    Size position = add(first, Size(b.getLoopIndex(Member)));
    Size count = saturate(b, readEntry(operand, min(position, last)));
    return add(Size(elements.back()), select(atMost(position, last), count, 0))
        .value;
  };
  Indexed members = b.createRange(Member, kCountsPerGroup);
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
