//===- TensorPatterns.cpp - From upstream tensor ops to ascend ------------===//

#include "Conversion/NSAToAscend/HostCodeBuilder.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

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

/// A new tensor of `shape` with the one element of `element` everywhere.
static Value broadcast(HostCodeBuilder &host, Value element,
                       ArrayRef<Size> shape) {
  Value tensor = host.allocate(getContents(element).getElementType(), shape);
  host.b.unless(host.isEmpty(shape), [&] {
    host.launch<ascend::InplaceCopyOp>(
        host.view(tensor, 0, host.product(shape)), element);
  });
  return tensor;
}

static Value lower(HostCodeBuilder &host, arith::ConstantOp op,
                   arith::ConstantOp::Adaptor, Type type) {
  auto value = dyn_cast<SplatElementsAttr>(op.getValue());
  TensorType contents = cast<DeviceTensorType>(type).getContents();
  if (!value || ascend::countElements(contents) == 1)
    return host.create<ascend::ConstantOp>(type, host.getStream(),
                                           cast<ElementsAttr>(op.getValue()));
  // A splat may be vast, so the device fills it in.
  if (llvm::all_of(value.getRawData(), [](char byte) { return byte == 0; })) {
    Value tensor =
        host.allocate(contents.getElementType(), getShape(contents.getShape()));
    host.zero(tensor);
    return tensor;
  }
  RankedTensorType one = contents.clone({1});
  Value element = host.create<ascend::ConstantOp>(
      DeviceTensorType::get(one), host.getStream(), value.resizeSplat(one));
  return broadcast(host, element, getShape(contents.getShape()));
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

static Value lower(HostCodeBuilder &host, tensor::FromElementsOp,
                   tensor::FromElementsOp::Adaptor operands, Type type) {
  return host.create<ascend::UploadOp>(type, host.getStream(),
                                       operands.getElements());
}

static Value lower(HostCodeBuilder &host, tensor::SplatOp op,
                   tensor::SplatOp::Adaptor operands, Type type) {
  Value input = operands.getInput();
  Value element = host.create<ascend::UploadOp>(
      DeviceTensorType::get(RankedTensorType::get({1}, input.getType())),
      host.getStream(), input);
  return host.castTo(type, broadcast(host, element,
                                     getShape(op.getType().getShape(),
                                              operands.getDynamicSizes())));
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
    CodeBuilder b(op.getLoc(), rewriter);
    HostCodeBuilder host(b, op, operands.getOperands());
    if (findUpstreamRule(op))
      runUpstreamRule(host, op);
    Type type = this->getTypeConverter()->convertType(op.getType());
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
           tensor::CollapseShapeOp, tensor::DimOp, tensor::EmptyOp,
           tensor::ExpandShapeOp, tensor::ExtractOp, tensor::FromElementsOp,
           tensor::RankOp, tensor::SplatOp>;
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
