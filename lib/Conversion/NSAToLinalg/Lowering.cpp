//===- Lowering.cpp - What the ops' lowerings share -----------------------===//

#include "Conversion/NSAToLinalg/Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

Shape Lowering::getOperandShape(OpOperand &operand) {
  return *getShapeIfRanked(getOperand(operand.getOperandNumber(), "operand"));
}

Value Lowering::createEmpty(ArrayRef<Size> shape, Type elementType) {
  auto sizes = llvm::map_to_vector(
      shape, [&](const Size &size) { return getFoldResult(size); });
  return tensor::EmptyOp::create(b, sizes, elementType);
}

Value Lowering::createZeros(ArrayRef<Size> shape, Type elementType) {
  return fillWithZeros(createEmpty(shape, elementType));
}

Value Lowering::fill(Value destination, Value value) {
  return linalg::FillOp::create(b, value, destination).getResult(0);
}

static Value createZeroLike(ImplicitLocOpBuilder &b, Value model) {
  return arith::ConstantOp::create(b,
                                   b.getZeroAttr(getElementTypeOrSelf(model)));
}

Value Lowering::fillWithZeros(Value destination) {
  return fill(destination, createZeroLike(b, destination));
}

Value Lowering::mask(Value element, Condition isKept) {
  Value zero = createZeroLike(b, element);
  return arith::SelectOp::create(b, materialize(isKept), element, zero);
}

Condition Lowering::both(Condition lhs, Condition rhs) {
  if (lhs.known)
    return *lhs.known ? rhs : lhs;
  if (rhs.known)
    return *rhs.known ? lhs : rhs;
  return Condition(arith::AndIOp::create(b, lhs.value, rhs.value).getResult());
}

Value Lowering::convertFloat(Value value, Type type) {
  for (Type step : {Type(b.getF32Type()), type}) {
    if (value.getType().getIntOrFloatBitWidth() < step.getIntOrFloatBitWidth())
      value = arith::ExtFOp::create(b, step, value);
    else if (value.getType() != step)
      value = arith::TruncFOp::create(b, step, value);
  }
  return value;
}

Value Lowering::castTensor(Value tensor, Type type) {
  return tensor.getType() == type ? tensor
                                  : tensor::CastOp::create(b, type, tensor);
}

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

Value Lowering::mergeDims(Value tensor, unsigned first, unsigned count) {
  if (count <= 1)
    return tensor;
  unsigned rank = cast<TensorType>(tensor.getType()).getRank();
  return tensor::CollapseShapeOp::create(b, tensor,
                                         groupDims(rank, first, count));
}

Value nsa::avoidDynamicExpansion(RewriterBase &rewriter,
                                 tensor::ExpandShapeOp op) {
  auto isDynamic = [&](int64_t dim) { return op.getType().isDynamicDim(dim); };
  if (llvm::all_of(op.getReassociationIndices(), [&](ArrayRef<int64_t> group) {
        return llvm::count_if(group, isDynamic) < 2;
      }))
    return op;
  rewriter.setInsertionPoint(op);
  // Upstream lowers a reshape to LLVM only if its sizes are integers.
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      rewriter, op.getLoc(), op.getMixedOutputShape());
  for (Value &size : sizes)
    size = arith::IndexCastOp::create(rewriter, op.getLoc(),
                                      rewriter.getI64Type(), size);
  Value shape = tensor::FromElementsOp::create(rewriter, op.getLoc(), sizes);
  return rewriter.replaceOpWithNewOp<tensor::ReshapeOp>(op, op.getType(),
                                                        op.getSrc(), shape);
}

Value Lowering::splitDim(Value tensor, unsigned first, ArrayRef<Size> shape) {
  auto merged = cast<TensorType>(tensor.getType());
  unsigned count = shape.size() - merged.getRank() + 1;
  if (count == 1)
    return tensor;
  auto sizes = llvm::map_to_vector(
      shape, [&](const Size &size) { return getFoldResult(size); });
  auto type = RankedTensorType::get(decomposeMixedValues(sizes).first,
                                    merged.getElementType());
  SmallVector<ReassociationIndices> groups =
      groupDims(shape.size(), first, count);
  // The op wants its operand static exactly where the whole group is.
  tensor = castTensor(
      tensor, tensor::CollapseShapeOp::inferCollapsedType(type, groups));
  IRRewriter rewriter(b);
  return avoidDynamicExpansion(
      rewriter, tensor::ExpandShapeOp::create(b, type, tensor, groups, sizes));
}

Value Lowering::extractRows(Value tensor, const Size &begin,
                            const Size &count) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), tensor);
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  offsets.front() = getFoldResult(begin);
  sizes.front() = getFoldResult(count);
  return tensor::ExtractSliceOp::create(b, tensor, offsets, sizes, strides);
}

Value Lowering::extractRow(Value tensor, const Size &position) {
  auto row =
      extractRows(tensor, position, 1).getDefiningOp<tensor::ExtractSliceOp>();
  RankedTensorType type = RankedTensorType::Builder(row.getType()).dropDim(0);
  return tensor::ExtractSliceOp::create(b, type, tensor, row.getMixedOffsets(),
                                        row.getMixedSizes(),
                                        row.getMixedStrides());
}

Value Lowering::putBack(Value update, Value slice) {
  auto place = slice.getDefiningOp<tensor::ExtractSliceOp>();
  return tensor::InsertSliceOp::create(
      b, update, place.getSource(), place.getMixedOffsets(),
      place.getMixedSizes(), place.getMixedStrides());
}

Value Lowering::zeroRows(Value tensor, const Size &begin, const Size &end) {
  Value rows = extractRows(tensor, begin, sub(end, begin));
  return putBack(fillWithZeros(rows), rows);
}

Size Lowering::extractSize(Value table, const Size &position) {
  return Size(tensor::ExtractOp::create(b, table, materialize(position)));
}

Value Lowering::insertSize(const Size &size, Value table,
                           const Size &position) {
  Value element = materialize(size);
  return tensor::InsertOp::create(b, element, table, materialize(position));
}

SmallVector<Value> Lowering::choose(Condition condition, Branch ifTrue,
                                    Branch ifFalse) {
  if (condition.known)
    return *condition.known ? ifTrue() : ifFalse();
  auto yield = [&](Branch branch) {
    return [this, branch](OpBuilder &, Location) {
      scf::YieldOp::create(b, branch());
    };
  };
  return scf::IfOp::create(b, condition.value, yield(ifTrue), yield(ifFalse))
      .getResults();
}

ValueRange Lowering::createLoop(const Size &begin, const Size &end,
                                ValueRange state, LoopBody body,
                                const Size &step) {
  Value lower = materialize(begin), upper = materialize(end);
  auto buildBody = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(b, body(Size(index), carried));
  };
  return scf::ForOp::create(b, lower, upper, materialize(step), state,
                            buildBody)
      .getResults();
}

ValueRange
Lowering::createForall(const Size &count, ValueRange outputs,
                       function_ref<Updates(Size, ValueRange)> body) {
  auto buildBody = [&](OpBuilder &, Location, ValueRange arguments) {
    auto [slices, values] =
        body(Size(arguments.front()), arguments.drop_front());
    b.setInsertionPointToStart(scf::InParallelOp::create(b).getBody());
    for (auto [slice, value] : llvm::zip_equal(slices, values)) {
      auto place = slice.getDefiningOp<tensor::ExtractSliceOp>();
      tensor::ParallelInsertSliceOp::create(
          b, value, place.getSource(), place.getMixedOffsets(),
          place.getMixedSizes(), place.getMixedStrides());
    }
  };
  return scf::ForallOp::create(b, getFoldResult(count), outputs, std::nullopt,
                               buildBody)
      .getResults();
}

Value Lowering::createGeneric(ArrayRef<Indexed> inputs, const Indexed &output,
                              function_ref<Value(ValueRange)> body) {
  auto buildBody = [&](ValueRange elements) -> SmallVector<Value> {
    return {body(elements)};
  };
  return createJointGeneric(inputs, output, buildBody).front();
}

ValueRange Lowering::createJointGeneric(
    ArrayRef<Indexed> inputs, ArrayRef<Indexed> outputs,
    function_ref<SmallVector<Value>(ValueRange)> body) {
  SmallVector<Indexed> operands(inputs);
  llvm::append_range(operands, outputs);
  int loopCount = 0;
  for (const Indexed &operand : operands)
    for (int loop : operand.loops)
      loopCount = std::max(loopCount, loop + 1);

  auto iterators = llvm::map_to_vector(llvm::seq(loopCount), [&](int loop) {
    bool isParallel = llvm::all_of(outputs, [&](const Indexed &output) {
      return llvm::is_contained(output.loops, loop);
    });
    return isParallel ? utils::IteratorType::parallel
                      : utils::IteratorType::reduction;
  });
  auto maps = llvm::map_to_vector(operands, [&](const Indexed &operand) {
    auto indices = llvm::map_to_vector(operand.loops, [&](int loop) {
      return loop == Indexed::kBroadcast ? b.getAffineConstantExpr(0)
                                         : b.getAffineDimExpr(loop);
    });
    return AffineMap::get(loopCount, 0, indices, b.getContext());
  });
  auto tensors = llvm::map_to_vector(
      operands, [](const Indexed &operand) { return operand.tensor; });
  ValueRange destinations = ValueRange(tensors).take_back(outputs.size());
  auto buildBody = [&](OpBuilder &, Location, ValueRange elements) {
    linalg::YieldOp::create(b, body(elements));
  };
  return linalg::GenericOp::create(
             b, destinations.getTypes(),
             ValueRange(tensors).take_front(inputs.size()), destinations, maps,
             iterators, buildBody)
      .getResults();
}

Value Lowering::getIndex(unsigned loop) {
  return linalg::IndexOp::create(b, loop);
}

Lowering::Indexed Lowering::createRange(int loop, int64_t length) {
  return {createEmpty(Size(length), b.getI8Type()), {loop}};
}
