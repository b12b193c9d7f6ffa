//===- TensorBuilder.cpp - Building linalg on tensors ---------------------===//

#include "Conversion/NSAToLinalg/TensorBuilder.h"

#include "mlir/IR/TypeUtilities.h"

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

static Value extractAlong(TensorBuilder &b, Value tensor, unsigned dim,
                          const Size &begin, const Size &count, bool dropsDim) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), tensor);
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  offsets[dim] = b.mixed(begin);
  sizes[dim] = b.mixed(count);
  RankedTensorType type = tensor::ExtractSliceOp::inferResultType(
      cast<RankedTensorType>(tensor.getType()), sizes);
  if (dropsDim)
    type = RankedTensorType::Builder(type).dropDim(dim);
  return tensor::ExtractSliceOp::create(b, type, tensor, offsets, sizes,
                                        strides);
}

Value TensorBuilder::extractRows(Value tensor, const Size &begin,
                                 const Size &count, unsigned dim) {
  return extractAlong(*this, tensor, dim, begin, count, /*dropsDim=*/false);
}

Value TensorBuilder::extractRow(Value tensor, const Size &position,
                                unsigned dim) {
  return extractAlong(*this, tensor, dim, position, 1, /*dropsDim=*/true);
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
