//===- InnerDims.cpp - The last dimensions of a nest as one ---------------===//

#include "Target/CPU/Loops/InnerDims.h"

using namespace mlir;
using namespace mlir::nsa;

std::optional<InnerDims> InnerDims::analyze(scf::ParallelOp loop,
                                            unsigned count) {
  InnerDims dims(loop, count);
  SmallVector<Value> indices = loop.getInductionVars();
  for (auto [inner, index] :
       llvm::enumerate(ArrayRef(indices).take_back(count)))
    if (failed(dims.collectUses(index, inner, {})))
      return std::nullopt;
  return dims;
}

LogicalResult InnerDims::collectUses(Value index, unsigned inner,
                                     ValueRange conditions) {
  for (OpOperand &operand : index.getUses()) {
    auto select = dyn_cast<arith::SelectOp>(operand.getOwner());
    if (select && &operand == &select.getTrueValueMutable() &&
        loop.isDefinedOutsideOfLoop(select.getCondition())) {
      SmallVector<Value> more(conditions);
      more.push_back(select.getCondition());
      if (failed(collectUses(select, inner, more)))
        return failure();
      continue;
    }
    std::optional<Access> access = Access::of(operand.getOwner());
    if (!access || operand.getOperandNumber() <= access->getBufferPosition() ||
        !loop.isDefinedOutsideOfLoop(access->getBuffer()) ||
        !access->getType().isStrided())
      return failure();
    Use &use = uses[access->getOp()];
    use.dims.resize(count, kUnused);
    if (use.dims[inner] != kUnused)
      return failure();
    use.dims[inner] =
        operand.getOperandNumber() - access->getBufferPosition() - 1;
    use.conditions.resize(count);
    use.conditions[inner] = conditions;
  }
  return success();
}

SmallVector<Access> InnerDims::getAccesses() const {
  return llvm::map_to_vector(
      uses, [](const auto &entry) { return *Access::of(entry.first); });
}

bool InnerDims::endsWithLastIndex(Access access) const {
  return getUse(access).dims.back() == access.getType().getRank() - 1;
}

Value InnerDims::buildIsContiguous(CodeBuilder &b, Access access) const {
  const Use &use = getUse(access);
  if (llvm::is_contained(use.dims, kUnused))
    return b.truth(false);
  Value condition = b.truth(true), expected = b.index(1);
  for (ArrayRef<Value> conditions : use.conditions)
    for (Value isWhole : conditions)
      condition = b.both(condition, isWhole);
  SmallVector<OpFoldResult> strides =
      memref::ExtractStridedMetadataOp::create(b, access.getBuffer())
          .getConstifiedMixedStrides();
  for (unsigned inner = count; inner-- > 0;) {
    condition =
        b.both(condition, b.equal(b.index(strides[use.dims[inner]]), expected));
    expected = b.mul(expected, getExtents()[inner]);
  }
  return condition;
}

Value InnerDims::buildVariesByRow(CodeBuilder &b, Access access) const {
  const Use &use = getUse(access);
  Value varies = b.truth(use.dims.front() != kUnused);
  for (Value isWhole : use.conditions.front())
    varies = b.both(varies, isWhole);
  return varies;
}

Value InnerDims::buildView(CodeBuilder &b, Access access) const {
  auto layout = memref::ExtractStridedMetadataOp::create(b, access.getBuffer());
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [dim, size, stride] :
       llvm::enumerate(layout.getConstifiedMixedSizes(),
                       layout.getConstifiedMixedStrides())) {
    if (llvm::is_contained(getUse(access).dims, static_cast<int>(dim)))
      continue;
    sizes.push_back(size);
    strides.push_back(stride);
  }
  sizes.push_back(getAsOpFoldResult(b.product(getExtents())));
  strides.push_back(b.getIndexAttr(1));
  return memref::ReinterpretCastOp::create(
      b, access.getBuffer(), layout.getConstifiedMixedOffset(), sizes, strides);
}

void InnerDims::redirect(Access access, Operation *copy, Value view,
                         Value position) const {
  SmallVector<Value> operands(
      copy->getOperands().take_front(access.getBufferPosition()));
  operands.push_back(view);
  for (auto [dim, index] : llvm::enumerate(Access::of(copy)->getIndices()))
    if (!llvm::is_contained(getUse(access).dims, static_cast<int>(dim)))
      operands.push_back(index);
  operands.push_back(position);
  copy->setOperands(operands);
}
