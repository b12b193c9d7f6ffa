//===- Causes.cpp - Which facts an outcome depends on ---------------------===//

#include "Dialect/NSA/Analysis/Causes.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

SmallVector<Origin>
inference::findCauses(Operation *op, ArrayRef<Fact> operands,
                      function_ref<bool(const Transfer &)> holds) {
  OpKind kind = classify(op);
  Facts facts(operands);
  SmallVector<Origin> causes;
  auto forget = [&](Origin origin, const Fact &less) {
    Fact before = std::exchange(facts[origin.operand], less);
    if (holds(transfer(op, kind, facts, /*chip=*/std::nullopt)))
      return;
    facts[origin.operand] = before;
    causes.push_back(origin);
  };

  SmallVector<Origin> ranks;
  for (unsigned operand = 0; operand < facts.size(); ++operand) {
    if (facts[operand].constant)
      forget({operand, Origin::kElements}, {facts[operand].type});
    auto type = dyn_cast<RankedTensorType>(facts[operand].type);
    if (!type)
      continue;
    ranks.push_back({operand, Origin::kRank});
    // An op may insist on the shape of an operand that is a mere parameter.
    if (op->getOperand(operand).getType() == type.clone({1}))
      continue;
    for (int dim = 0; dim < type.getRank(); ++dim) {
      if (type.isDynamicDim(dim))
        continue;
      SmallVector<int64_t> shape(
          cast<TensorType>(facts[operand].type).getShape());
      shape[dim] = ShapedType::kDynamic;
      forget({operand, dim}, {type.clone(shape), facts[operand].constant});
    }
  }
  return causes.empty() ? ranks : causes;
}
