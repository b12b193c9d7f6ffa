//===- TensorBuilder.cpp - Building linalg on tensors ---------------------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace mlir::nsa;

Indexed::Indexed(Value tensor, ArrayRef<int> loops) : tensor(tensor) {
  Builder b(tensor.getContext());
  for (int loop : loops)
    indices.push_back(loop == kBroadcast ? b.getAffineConstantExpr(0)
                                         : b.getAffineDimExpr(loop));
}

Indexed::Indexed(Value tensor)
    : Indexed(tensor, llvm::to_vector(llvm::seq<int>(
                          cast<TensorType>(tensor.getType()).getRank()))) {}

Shape TensorBuilder::getSizes(Value tensor) {
  return llvm::map_to_vector<4>(
      tensor::getMixedSizes(*this, getLoc(), tensor),
      [&](OpFoldResult size) { return Size(index(size)); });
}

Value TensorBuilder::createEmpty(ArrayRef<Size> shape, Type elementType) {
  auto sizes =
      llvm::map_to_vector(shape, [&](const Size &size) { return mixed(size); });
  return tensor::EmptyOp::create(*this, sizes, elementType);
}

Value TensorBuilder::createZeros(ArrayRef<Size> shape, Type elementType) {
  return fillWithZeros(createEmpty(shape, elementType));
}

Value TensorBuilder::fill(Value destination, Value value) {
  return linalg::FillOp::create(*this, value, destination).getResult(0);
}

Value TensorBuilder::fillWithZeros(Value destination) {
  return fill(destination, zeroLike(destination));
}

Value TensorBuilder::castTensor(Value tensor, Type type) {
  return tensor.getType() == type ? tensor
                                  : tensor::CastOp::create(*this, type, tensor);
}

Value TensorBuilder::convertFloats(Value tensor, Type elementType) {
  Value empty = tensor::EmptyOp::create(
      *this, tensor::getMixedSizes(*this, getLoc(), tensor), elementType);
  return createGeneric(Indexed(tensor), Indexed(empty), [&](ValueRange old) {
    return convertFloat(old.front(), elementType);
  });
}

Value TensorBuilder::extractSlice(Value tensor, ArrayRef<SliceRange> ranges) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(*this, getLoc(), tensor);
  SmallVector<OpFoldResult> offsets(sizes.size(), getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), getIndexAttr(1));
  llvm::BitVector dropped(sizes.size());
  for (const auto &[dim, begin, count] : ranges) {
    offsets[dim] = mixed(begin);
    sizes[dim] = mixed(count.value_or(1));
    dropped[dim] = !count;
  }
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<int64_t> shape;
  for (auto [dim, size] : llvm::enumerate(decomposeMixedValues(sizes).first)) {
    // The verifier takes any static offset into a size of 0 for out of bounds.
    if (type.getDimSize(dim) == 0)
      offsets[dim] = index(offsets[dim]);
    if (!dropped[dim])
      shape.push_back(size);
  }
  return tensor::ExtractSliceOp::create(*this, type.clone(shape), tensor,
                                        offsets, sizes, strides);
}

Value TensorBuilder::putBack(Value update, Value slice) {
  auto place = slice.getDefiningOp<tensor::ExtractSliceOp>();
  return tensor::InsertSliceOp::create(
      *this, update, place.getSource(), place.getMixedOffsets(),
      place.getMixedSizes(), place.getMixedStrides());
}

Value TensorBuilder::createGeneric(ArrayRef<Indexed> inputs,
                                   const Indexed &output,
                                   function_ref<Value(ValueRange)> body) {
  auto buildBody = [&](ValueRange elements) { return Values{body(elements)}; };
  return createJointGeneric(inputs, output, buildBody).front();
}

ValueRange
TensorBuilder::createJointGeneric(ArrayRef<Indexed> inputs,
                                  ArrayRef<Indexed> outputs,
                                  function_ref<Values(ValueRange)> body) {
  Values tensors;
  SmallVector<ArrayRef<AffineExpr>> indices;
  for (const Indexed &operand : llvm::concat<const Indexed>(inputs, outputs)) {
    tensors.push_back(operand.tensor);
    indices.push_back(operand.indices);
  }
  SmallVector<AffineMap> maps =
      AffineMap::inferFromExprList(indices, getContext());
  auto iterators =
      llvm::map_to_vector(llvm::seq(maps[0].getNumDims()), [&](unsigned loop) {
        bool isParallel = llvm::all_of(
            ArrayRef(maps).take_back(outputs.size()),
            [&](AffineMap map) { return map.isFunctionOfDim(loop); });
        return isParallel ? utils::IteratorType::parallel
                          : utils::IteratorType::reduction;
      });
  ValueRange destinations = ValueRange(tensors).take_back(outputs.size());
  auto buildBody = [&](OpBuilder &, Location, ValueRange elements) {
    linalg::YieldOp::create(*this, body(elements));
  };
  return linalg::GenericOp::create(
             *this, destinations.getTypes(),
             ValueRange(tensors).take_front(inputs.size()), destinations, maps,
             iterators, buildBody)
      .getResults();
}

Value TensorBuilder::addProducts(const Indexed &lhs, const Indexed &rhs,
                                 const Indexed &sums) {
  return createGeneric({lhs, rhs}, sums, [&](ValueRange elements) -> Value {
    Value left = convertFloat(elements[0], getF64Type());
    Value right = convertFloat(elements[1], getF64Type());
    return arith::AddFOp::create(*this, elements[2],
                                 arith::MulFOp::create(*this, left, right));
  });
}

Value TensorBuilder::getLoopIndex(unsigned loop) {
  return linalg::IndexOp::create(*this, loop);
}

Value TensorBuilder::zeroLike(Value model) {
  return arith::ConstantOp::create(*this,
                                   getZeroAttr(getElementTypeOrSelf(model)));
}

Value TensorBuilder::convertFloat(Value value, Type type) {
  if (value.getType() == type)
    return value;
  for (Type step : {Type(getF32Type()), type}) {
    if (value.getType().getIntOrFloatBitWidth() < step.getIntOrFloatBitWidth())
      value = arith::ExtFOp::create(*this, step, value);
    else if (value.getType() != step)
      value = arith::TruncFOp::create(*this, step, value);
  }
  return value;
}

Value TensorBuilder::extractOnlyElement(Value tensor) {
  Values origin(cast<TensorType>(tensor.getType()).getRank(), index(0));
  return tensor::ExtractOp::create(*this, tensor, origin);
}
