//===- KernelBuilder.cpp - What kernels on tensors are made of ------------===//

#include "Target/CPU/Kernels/KernelBuilder.h"

#include "Target/CPU/Tensors/Normalize.h"

using namespace mlir;
using namespace mlir::nsa;

/// Each of `rank` dimensions alone, but for `count` from `first` on.
static SmallVector<ReassociationIndices>
groupDims(unsigned rank, unsigned first, unsigned count) {
  SmallVector<ReassociationIndices> groups;
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (dim <= first || dim >= first + count)
      groups.emplace_back();
    groups.back().push_back(dim);
  }
  return groups;
}

Value KernelBuilder::mergeDims(Value tensor, unsigned first, unsigned count) {
  if (count <= 1)
    return tensor;
  unsigned rank = cast<TensorType>(tensor.getType()).getRank();
  return tensor::CollapseShapeOp::create(*this, tensor,
                                         groupDims(rank, first, count));
}

Value KernelBuilder::splitDim(Value tensor, unsigned first,
                              ArrayRef<Size> shape) {
  auto merged = cast<TensorType>(tensor.getType());
  unsigned count = shape.size() - merged.getRank() + 1;
  if (count == 1)
    return tensor;
  auto sizes =
      llvm::map_to_vector(shape, [&](const Size &size) { return mixed(size); });
  auto type = RankedTensorType::get(decomposeMixedValues(sizes).first,
                                    merged.getElementType());
  SmallVector<ReassociationIndices> groups =
      groupDims(shape.size(), first, count);
  // The op wants its operand static exactly where the whole group is.
  tensor = castTensor(
      tensor, tensor::CollapseShapeOp::inferCollapsedType(type, groups));
  IRRewriter rewriter(*this);
  return avoidDynamicExpansion(
      rewriter,
      tensor::ExpandShapeOp::create(*this, type, tensor, groups, sizes));
}

Value KernelBuilder::zeroRows(Value tensor, const Size &begin,
                              const Size &end) {
  Value rows = extractRows(tensor, begin, sub(end, begin));
  return putBack(fillWithZeros(rows), rows);
}

Size KernelBuilder::extractSize(Value table, const Size &position) {
  return Value(tensor::ExtractOp::create(*this, table, index(position)));
}

Value KernelBuilder::insertSize(const Size &size, Value table,
                                const Size &position) {
  Value element = index(size);
  return tensor::InsertOp::create(*this, element, table, index(position));
}

Value KernelBuilder::mask(Value element, Condition isKept) {
  Value zero = zeroLike(element);
  return arith::SelectOp::create(*this, truth(isKept), element, zero);
}

ValueRange
KernelBuilder::createForall(const Size &count, ValueRange outputs,
                            function_ref<Updates(Size, ValueRange)> body) {
  auto buildBody = [&](OpBuilder &, Location, ValueRange arguments) {
    auto [slices, values] =
        body(Size(arguments.front()), arguments.drop_front());
    setInsertionPointToStart(scf::InParallelOp::create(*this).getBody());
    for (auto [slice, value] : llvm::zip_equal(slices, values)) {
      auto place = slice.getDefiningOp<tensor::ExtractSliceOp>();
      tensor::ParallelInsertSliceOp::create(
          *this, value, place.getSource(), place.getMixedOffsets(),
          place.getMixedSizes(), place.getMixedStrides());
    }
  };
  return scf::ForallOp::create(*this, mixed(count), outputs, std::nullopt,
                               buildBody)
      .getResults();
}

Values KernelBuilder::loopWhile(ValueRange state,
                                function_ref<Value(ValueRange)> goesOn,
                                function_ref<Values(ValueRange)> body) {
  auto before = [&](OpBuilder &, Location, ValueRange carried) {
    scf::ConditionOp::create(*this, goesOn(carried), carried);
  };
  auto after = [&](OpBuilder &, Location, ValueRange carried) {
    scf::YieldOp::create(*this, body(carried));
  };
  return scf::WhileOp::create(*this, TypeRange(state), state, before, after)
      .getResults();
}

Indexed KernelBuilder::createRange(int loop, const Size &length) {
  return {createEmpty(length, getI8Type()), {loop}};
}

Value KernelBuilder::roundResult(Value value, Type type) {
  value = convertFloat(value, getF32Type());
  if (type.isBF16())
    value = cpu::MayFlushOp::create(*this, value);
  return convertFloat(value, type);
}
