//===- GroupSums.cpp - Adding up a long list of counts --------------------===//
//
// One thread would take as long over the counts as all threads take over narrow
// rows. So groups are summed side by side, and the rule's own scan runs only to
// name a fault.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToLinalg/Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nsa;

/// Stands for a count that is negative or vast. A group of these still fits.
static constexpr int64_t kSaturated =
    (int64_t{1} << 62) / Lowering::kCountsPerGroup;

static Size saturate(Lowering &lowering, const Size &count) {
  Value limit = lowering.materialize(Size(kSaturated));
  return Size(arith::MinUIOp::create(lowering.b, count.value, limit));
}

Value Lowering::getGroupSums(unsigned operand) {
  Value &sums = groupSums[operand];
  if (sums)
    return sums;
  enum : uint8_t { Group, Member };
  Size entries = getOperandShape(op->getOpOperand(operand)).front();
  Size last = sub(entries, 1), groups = countGroups(entries, kCountsPerGroup);
  auto addMember = [&](ValueRange elements) {
    Size first = mul(Size(getIndex(Group)), kCountsPerGroup);
    Size position = add(first, Size(getIndex(Member)));
    Size count = saturate(*this, readEntry(operand, min(position, last).value));
    return add(Size(elements.back()), select(atMost(position, last), count, 0))
        .value;
  };
  Indexed members = createRange(Member, kCountsPerGroup);
  return sums = createGeneric(members,
                              {createZeros(groups, b.getIndexType()), {Group}},
                              addMember);
}

Size Lowering::emitSum(unsigned operand, function_ref<Size()> checkedSum) {
  Value sums = getGroupSums(operand);
  auto addGroup = [&](Size group, ValueRange total) -> SmallVector<Value> {
    return {
        saturate(*this, add(Size(total[0]), extractSize(sums, group))).value};
  };
  Size groups(b.createOrFold<tensor::DimOp>(sums, 0));
  Size total(createLoop(0, groups, materialize(Size(0)), addGroup).front());
  return Size(
      choose(
          equal(total, kSaturated),
          [&]() -> SmallVector<Value> { return {materialize(checkedSum())}; },
          [&]() -> SmallVector<Value> { return {total.value}; })
          .front());
}
