//===- HostCodeBuilder.cpp - Building the host code of one op -------------===//

#include "Conversion/NSAToAscend/HostCodeBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nsa;
using ascend::getContents;

/// A splat can claim any length in a few bytes. A longer one is filled in on
/// the device instead of being spelt out.
static constexpr int64_t kMaxSpeltSplat = 1024;

HostCodeBuilder::HostCodeBuilder(CodeBuilder &b, Operation *op,
                                 ValueRange operands, OperatorContext *context)
    : IRShapeEvaluator(b, op, /*emitsChecks=*/true), context(context),
      deviceOperands(operands),
      stream(op->getParentOfType<func::FuncOp>().getArgument(0)) {}

Size HostCodeBuilder::emit(Arithmetic kind, const Size &lhs, const Size &rhs) {
  Size result = IRShapeEvaluator::emit(kind, lhs, rhs);
  // Sizes never overflow, and saying so spares the C++ its unsigned casts.
  if (result.value != lhs.value && result.value != rhs.value)
    if (auto flagged =
            result.value
                .getDefiningOp<arith::ArithIntegerOverflowFlagsInterface>())
      flagged->setAttr(flagged.getIntegerOverflowAttrName(),
                       b.getAttr<arith::IntegerOverflowFlagsAttr>(
                           arith::IntegerOverflowFlags::nsw));
  return result;
}

Values HostCodeBuilder::toValues(ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes,
                             [&](const Size &size) { return b.index(size); });
}

Condition HostCodeBuilder::allOf(ArrayRef<Condition> conditions) {
  Condition all = true;
  for (Condition condition : conditions)
    all = both(all, condition);
  return all;
}

//===----------------------------------------------------------------------===//
// Device tensors
//===----------------------------------------------------------------------===//

Size HostCodeBuilder::readSize(unsigned operand, int64_t dim) {
  return getSize(deviceOperands[operand], dim);
}

Size HostCodeBuilder::readIndex(unsigned operand) {
  return deviceOperands[operand];
}

Size HostCodeBuilder::getSize(Value tensor, const Size &dim) {
  return Size(b.createOrFold<ascend::DimOp>(tensor, b.index(dim)));
}

Shape HostCodeBuilder::getSizes(Value tensor) {
  Shape shape;
  for (auto [dim, size] : llvm::enumerate(getContents(tensor).getShape()))
    shape.push_back(ShapedType::isStatic(size)
                        ? Size(size)
                        : getSize(tensor, static_cast<int64_t>(dim)));
  return shape;
}

Size HostCodeBuilder::getRank(Value tensor) {
  return Size(b.createOrFold<ascend::RankOp>(tensor));
}

std::pair<Type, SmallVector<Value>>
HostCodeBuilder::getTypeAndSizes(Type element, ArrayRef<Size> shape) {
  SmallVector<int64_t> staticSizes;
  SmallVector<Value> dynamicSizes;
  for (const Size &size : shape) {
    // A negative size stays an operand, for the allocation to refuse.
    bool isStatic = size.known >= 0;
    staticSizes.push_back(isStatic ? *size.known : ShapedType::kDynamic);
    if (!isStatic)
      dynamicSizes.push_back(b.index(size));
  }
  return {ascend::DeviceTensorType::get(
              RankedTensorType::get(staticSizes, element)),
          dynamicSizes};
}

Value HostCodeBuilder::allocate(Type element, ArrayRef<Size> shape) {
  auto [type, sizes] = getTypeAndSizes(element, shape);
  return create<ascend::AllocOp>(type, stream, sizes);
}

Value HostCodeBuilder::view(Value tensor, const Size &offset,
                            ArrayRef<Size> shape) {
  auto [type, sizes] =
      getTypeAndSizes(getContents(tensor).getElementType(), shape);
  if (offset.known == 0 && sizes.empty() && type == tensor.getType())
    return tensor;
  return create<ascend::ViewOp>(type, tensor, b.index(offset), sizes,
                                /*step=*/nullptr);
}

Value HostCodeBuilder::viewWithStrides(Value tensor, const Size &offset,
                                       ArrayRef<Size> shape,
                                       ArrayRef<Size> strides) {
  auto [type, sizes] =
      getTypeAndSizes(getContents(tensor).getElementType(), shape);
  Value start = b.index(offset);
  return create<ascend::StridedViewOp>(type, tensor, start, sizes,
                                       toValues(strides));
}

Value HostCodeBuilder::castTo(Type type, Value tensor) {
  return b.createOrFold<ascend::CastOp>(type, tensor);
}

static bool isKnownEmpty(Value tensor) {
  return llvm::is_contained(getContents(tensor).getShape(), 0);
}

void HostCodeBuilder::copy(Value source, Value target) {
  if (!isKnownEmpty(target))
    create<ascend::CopyOp>(stream, source, target);
}

void HostCodeBuilder::zero(Value target) {
  if (!isKnownEmpty(target))
    create<ascend::ZeroOp>(stream, target);
}

//===----------------------------------------------------------------------===//
// Host arrays
//===----------------------------------------------------------------------===//

void HostCodeBuilder::fetchList(unsigned operand) {
  // Only their check reads `blocks`, and regular ones are known to pass it.
  Value list = deviceOperands[operand];
  bool isBlocks = getContents(list).getRank() == 3;
  if (isBlocks && hasRegularBlocks())
    return;

  Attribute constant;
  matchPattern(op->getOperand(operand), m_Constant(&constant));
  DenseElementsAttr entries = ascend::getDenseElements(constant);
  if (entries && (!entries.isSplat() || entries.size() <= kMaxSpeltSplat)) {
    hostLists[operand] = createArray(
        llvm::map_to_vector(entries.getValues<APInt>(), [](const APInt &entry) {
          return entry.getSExtValue();
        }));
    return;
  }

  // An op and its gradient share their lengths: wait for the stream only once.
  // Ops are converted in order, so a download in a block around `op` is done.
  Value &array = context->downloads[list];
  if (!array || !array.getParentBlock()->findAncestorOpInBlock(*op)) {
    create<ascend::SynchronizeOp>(stream);
    if (getContents(list).getRank() != 1)
      list = view(list, 0, product(getSizes(list)));
    array = create<ascend::DownloadOp>(stream, list, /*or_zeros=*/isBlocks);
  }
  hostLists[operand] = array;
}

Value HostCodeBuilder::createArray(ArrayRef<int64_t> entries) {
  return create<ascend::IntArrayOp>(entries);
}

void HostCodeBuilder::append(Value array, const Size &entry) {
  create<ascend::AppendOp>(array, b.index(entry));
}

Size HostCodeBuilder::readArray(Value array, const Size &position) {
  return Size(create<ascend::EntryOp>(array, b.index(position)).getResult());
}

Value HostCodeBuilder::mapArray(Value array, const Size &count,
                                function_ref<Size(const Size &)> map) {
  Value result = createArray();
  b.repeat(0, count, [&](const Size &position) {
    append(result, map(readArray(array, position)));
  });
  return result;
}

Size HostCodeBuilder::readEntry(unsigned operand, ArrayRef<Size> position) {
  Value array = hostLists.lookup(operand);
  if (!array) {
    assert(hasRegularBlocks() && "a list is fetched before any loop");
    return 0;
  }
  Size flat = position.front();
  for (unsigned dim = 1; dim < position.size(); ++dim)
    flat = add(mul(flat, readSize(operand, dim)), position[dim]);
  return readArray(array, flat);
}

Shape HostCodeBuilder::forEachEntry(unsigned operand, const Shape &state,
                                    ScanStep step) {
  return emitLoop(readSize(operand, 0), state, [&](Size position, Shape state) {
    return step(position, readEntry(operand, position), std::move(state));
  });
}
