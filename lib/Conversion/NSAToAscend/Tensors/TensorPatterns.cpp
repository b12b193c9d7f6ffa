//===- TensorPatterns.cpp - From upstream tensor ops to ascend ------------===//

#include "Conversion/NSAToAscend/DeviceView.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;
using ascend::DeviceTensorType;
using ascend::getContents;

/// `sizes`, with `dynamicSizes` for each `?`.
static Shape getShape(ArrayRef<int64_t> sizes, ValueRange dynamicSizes = {}) {
  Shape shape;
  auto next = dynamicSizes.begin();
  for (int64_t size : sizes)
    shape.push_back(ShapedType::isStatic(size) ? Size(size) : Size(*next++));
  return shape;
}

/// A new tensor of `shape` with `element` everywhere.
static Value splat(HostCodeBuilder &host, OpFoldResult element, Type type,
                   ArrayRef<Size> shape) {
  Type elementType = cast<DeviceTensorType>(type).getElementType();
  // The host keeps a list of integers, as it may be some op's lengths.
  if (auto value = dyn_cast<Value>(element);
      value && shape.size() == 1 &&
      (elementType.isInteger(32) || elementType.isInteger(64))) {
    Value array = host.createArray();
    Size entry =
        host.b.createOrFold<arith::IndexCastOp>(host.b.getIndexType(), value);
    host.b.repeat(0, shape.front(), [&](Value) { host.append(array, entry); });
    return DeviceView::ofArray(host, array, shape.front(), elementType)
        .toTensor();
  }
  DeviceView tensor = DeviceView::allocate(host, elementType, shape);
  DeviceView list = tensor.mergeLeading();
  auto constant = dyn_cast<Attribute>(element);
  if (constant == host.b.getZeroAttr(elementType))
    list.fill(0);
  else
    list.assign(DeviceView::ofScalar(host, element));
  return tensor.toTensor();
}

static Value lower(HostCodeBuilder &host, arith::ConstantOp op,
                   arith::ConstantOp::Adaptor, Type type) {
  auto value = dyn_cast<SplatElementsAttr>(op.getValue());
  TensorType contents = cast<DeviceTensorType>(type).getContents();
  if (!value || ascend::countElements(contents) == 1)
    return host.create<ascend::ConstantOp>(type, host.getStream(),
                                           cast<ElementsAttr>(op.getValue()));
  // A splat may be vast, so the device fills it in.
  return splat(host, value.getSplatValue<Attribute>(), type,
               getShape(contents.getShape()));
}

static Value lower(HostCodeBuilder &host, arith::SelectOp,
                   arith::SelectOp::Adaptor operands, Type) {
  return host.create<arith::SelectOp>(operands.getCondition(),
                                      operands.getTrueValue(),
                                      operands.getFalseValue());
}

static Value lower(HostCodeBuilder &host, tensor::CastOp op,
                   tensor::CastOp::Adaptor operands, Type type) {
  Value source = operands.getSource();
  if (TensorType declared = op.getType(); declared.hasRank()) {
    Size rank = host.getRank(source);
    host.require(host.equal(rank, declared.getRank()),
                 "expected rank {}, but found rank {}",
                 {declared.getRank(), rank});
    for (int64_t dim = 0; dim < declared.getRank(); ++dim) {
      if (declared.isDynamicDim(dim))
        continue;
      Size size = host.getSize(source, dim);
      host.require(host.equal(size, declared.getDimSize(dim)),
                   "expected dimension {} to be {}, but found {}",
                   {dim, declared.getDimSize(dim), size});
    }
  }
  return host.castTo(type, source);
}

static Value lower(HostCodeBuilder &host, tensor::DimOp,
                   tensor::DimOp::Adaptor operands, Type) {
  Size dim(operands.getIndex());
  // The op's rule knows only a static rank.
  Size rank = host.getRank(operands.getSource());
  if (!rank.known)
    host.require(
        host.both(host.atMost(0, dim), host.atMost(dim, host.sub(rank, 1))),
        "expected the dimension to be at least 0 and below {}, but "
        "found {}",
        {rank, dim});
  return host.b.index(host.getSize(operands.getSource(), dim));
}

static Value lower(HostCodeBuilder &host, tensor::RankOp,
                   tensor::RankOp::Adaptor operands, Type) {
  return host.b.index(host.getRank(operands.getTensor()));
}

static Value lower(HostCodeBuilder &host, tensor::EmptyOp,
                   tensor::EmptyOp::Adaptor operands, Type type) {
  return host.create<ascend::AllocOp>(type, host.getStream(),
                                      operands.getDynamicSizes());
}

static Value lower(HostCodeBuilder &host, tensor::ExtractOp,
                   tensor::ExtractOp::Adaptor operands, Type type) {
  Shape shape = host.getSizes(operands.getTensor());
  Size position = 0;
  for (auto [size, value] : llvm::zip_equal(shape, operands.getIndices()))
    position = host.add(host.mul(position, size), Size(value));
  host.create<ascend::SynchronizeOp>(host.getStream());
  return host.create<ascend::LoadOp>(
      type, host.getStream(), operands.getTensor(), host.b.index(position));
}

static Value lower(HostCodeBuilder &host, tensor::InsertOp,
                   tensor::InsertOp::Adaptor operands, Type) {
  Value result = host.makeWritable(operands.getDest());
  DeviceView element(host, result);
  for (Value index : operands.getIndices())
    element = element.at(0, index);
  element.assign(DeviceView::ofScalar(host, operands.getScalar()));
  return result;
}

static Value lower(HostCodeBuilder &host, tensor::FromElementsOp,
                   tensor::FromElementsOp::Adaptor operands, Type type) {
  return host.create<ascend::UploadOp>(type, host.getStream(),
                                       operands.getElements());
}

static Value lower(HostCodeBuilder &host, tensor::SplatOp op,
                   tensor::SplatOp::Adaptor operands, Type type) {
  return host.castTo(type, splat(host, operands.getInput(), type,
                                 getShape(op.getType().getShape(),
                                          operands.getDynamicSizes())));
}

/// The part of `whole` that `op` cuts out or replaces.
template <typename OpT>
static DeviceView cutSlice(HostCodeBuilder &host, OpT op,
                           typename OpT::Adaptor operands, DeviceView whole) {
  for (auto [dim, offset, size, stride] : llvm::enumerate(
           getShape(op.getStaticOffsets(), operands.getOffsets()),
           getShape(op.getStaticSizes(), operands.getSizes()),
           getShape(op.getStaticStrides(), operands.getStrides()))) {
    Condition isForward = host.atMost(0, stride);
    host.require(host.either(isForward, host.atMost(size, 1)),
                 "on Ascend, expected a stride of at least 0, but found {}",
                 stride);
    whole = whole.slice(dim, offset, size, host.max(stride, 0));
  }
  llvm::SmallBitVector dropped = op.getDroppedDims();
  return whole.permute(llvm::filter_to_vector(
      llvm::seq<int>(whole.getRank()), [&](int dim) { return !dropped[dim]; }));
}

static Value lower(HostCodeBuilder &host, tensor::ExtractSliceOp op,
                   tensor::ExtractSliceOp::Adaptor operands, Type type) {
  DeviceView slice = cutSlice(host, op, operands, {host, operands.getSource()});
  return host.castTo(type, slice.reshape(host.getResultShape()).toTensor());
}

static Value lower(HostCodeBuilder &host, tensor::InsertSliceOp op,
                   tensor::InsertSliceOp::Adaptor operands, Type) {
  Value result = host.makeWritable(operands.getDest());
  DeviceView slice = cutSlice(host, op, operands, {host, result});
  slice.assign({host, operands.getSource(), slice.getSizes()});
  return result;
}

static Value lower(HostCodeBuilder &host, tensor::ConcatOp op,
                   tensor::ConcatOp::Adaptor operands, Type type) {
  DeviceView result = DeviceView::allocate(host, op.getType().getElementType(),
                                           host.getResultShape());
  Size offset = 0;
  for (Value input : operands.getInputs()) {
    Size size = host.getSize(input, static_cast<int64_t>(op.getDim()));
    DeviceView part = result.slice(op.getDim(), offset, size);
    part.assign({host, input, part.getSizes()});
    offset = host.add(offset, size);
  }
  return host.castTo(type, result.toTensor());
}

template <typename OpT>
static std::enable_if_t<
    llvm::is_one_of<OpT, tensor::CollapseShapeOp, tensor::ExpandShapeOp>::value,
    Value>
lower(HostCodeBuilder &host, OpT, typename OpT::Adaptor operands, Type type) {
  return host.castTo(type,
                     host.view(operands.getSrc(), 0, host.getResultShape()));
}

namespace {
template <typename OpT>
struct TensorLowering final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!hasTensorToAscendPattern(op))
      return rewriter.notifyMatchFailure(op, "it chooses element by element");
    CodeBuilder b(op.getLoc(), rewriter);
    HostCodeBuilder host(b, op, operands.getOperands());
    if (findUpstreamRule(op))
      runUpstreamRule(host, op);
    host.forgetProofs();
    Type type = this->getTypeConverter()->convertType(op.getType());
    if (isa<tensor::ConcatOp, tensor::ExtractSliceOp>(*op) && host.getFault()) {
      // After a check that always fails, the result only needs its type.
      Value result = host.allocate(getElementTypeOrSelf(op.getType()),
                                   host.getResultShape());
      rewriter.replaceOp(op, host.castTo(type, result));
      return success();
    }
    rewriter.replaceOp(op, lower(host, op, operands, type));
    return success();
  }
};

template <typename... OpTs>
struct OpList {
  static bool contains(Operation *op) { return isa<OpTs...>(op); }
  static void addPatterns(const TypeConverter &converter,
                          RewritePatternSet &patterns) {
    patterns.add<TensorLowering<OpTs>...>(converter, patterns.getContext());
  }
};

using LoweredOps =
    OpList<arith::ConstantOp, arith::SelectOp, tensor::CastOp,
           tensor::CollapseShapeOp, tensor::ConcatOp, tensor::ExtractSliceOp,
           tensor::InsertOp, tensor::InsertSliceOp, tensor::DimOp,
           tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractOp,
           tensor::FromElementsOp, tensor::RankOp, tensor::SplatOp>;
} // namespace

void nsa::populateTensorToAscendPatterns(const TypeConverter &converter,
                                         RewritePatternSet &patterns) {
  LoweredOps::addPatterns(converter, patterns);
}

bool nsa::hasTensorToAscendPattern(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return !isa<ShapedType>(select.getCondition().getType());
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (constant && isa<TensorType>(constant.getType()))
    return static_cast<bool>(ascend::getDenseElements(constant.getValue()));
  return LoweredOps::contains(op);
}
