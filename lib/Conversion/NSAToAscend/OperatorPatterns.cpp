//===- OperatorPatterns.cpp - From nsa operators to aclnn launches --------===//
//
// Each `lower` function fills the results of an op whose checks have passed,
// and bridges the gaps between that op and CANN's.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/HostCodeBuilder.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/NSA/Shape/Compress.h"
#include "Dialect/NSA/Shape/FillDiagonal.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nsa;
using ascend::getContents;

namespace {
/// A result's memory, and its sizes as the shape rule gave them.
struct Output {
  Value tensor;
  Shape shape;
};

/// A tensor of [T, N, D] or [B, S, N, D], as the rows of [N, D] that CANN
/// takes.
struct Rows {
  Rows(HostCodeBuilder &host, ArrayRef<Size> shape)
      : host(host), heads(shape.end()[-2]), headSize(shape.back()),
        count(host.product(shape.drop_back(2))) {}

  Value view(Value tensor, const Size &first, const Size &rows) const {
    return host.view(tensor, host.product({first, heads, headSize}),
                     {rows, heads, headSize});
  }

  HostCodeBuilder &host;
  Size heads, headSize, count;
};

/// Sequences as CANN takes them.
struct Sequences {
  /// The host array of their end offsets.
  Value ends;
  /// The last of those.
  Size tokens;
};

/// The sequences that have a window, as if they lay side by side.
struct PackedSequences : Sequences {
  /// Neighbours form a run. Run i starts at the token `runTokens[i]`, and fills
  /// the packed rows from `runRows[i]` up to `runRows[i + 1]`.
  Value runTokens, runRows;
  Size runs;
};
} // namespace

//===----------------------------------------------------------------------===//
// Compress and its gradient
//===----------------------------------------------------------------------===//

/// The sequences of an op without `lens`: one, or a batch of equal ones.
static Sequences getEqualSequences(HostCodeBuilder &host,
                                   ArrayRef<Size> xShape) {
  Size length = xShape.end()[-3], count = host.product(xShape.drop_back(3));
  Value ends = host.createArray();
  host.repeat(count, [&](const Size &index) {
    host.append(ends, host.mul(host.add(index, 1), length));
  });
  return {ends, host.mul(count, length)};
}

static Sequences getRaggedSequences(HostCodeBuilder &host,
                                    const Windowing &windowing, unsigned lens) {
  Value ends = host.createArray();
  auto addSequence = [&](Size, Size entry, Shape state) -> Shape {
    Size end = windowing.seqLenType == SeqLenType::Lengths
                   ? host.add(state[0], entry)
                   : entry;
    host.append(ends, end);
    return {end};
  };
  return {ends, host.forEachEntry(lens, {0}, addSequence).front()};
}

static PackedSequences packSequences(HostCodeBuilder &host,
                                     const Windowing &windowing,
                                     unsigned lens) {
  Value ends = host.createArray();
  Value runTokens = host.createArray(), runRows = host.createArray();
  auto addSequence = [&](Size, Size entry, Shape state) -> Shape {
    Size begin = state[0], rows = state[1], runEnd = state[2], runs = state[3];
    Size length = windowing.getLength(host, begin, entry);
    Size end = host.add(begin, length), newRows = host.add(rows, length);
    Condition hasWindow = host.atMost(windowing.blockSize, length);
    Condition extendsRun = host.equal(begin, runEnd);
    host.branch(hasWindow, [&] {
      host.append(ends, newRows);
      host.unless(extendsRun, [&] {
        host.append(runTokens, begin);
        host.append(runRows, rows);
      });
    });
    Size newRuns = host.select(extendsRun, runs, host.add(runs, 1));
    return {end, host.select(hasWindow, newRows, rows),
            host.select(hasWindow, end, runEnd),
            host.select(hasWindow, newRuns, runs)};
  };
  Shape totals = host.forEachEntry(lens, {0, 0, -1, 0}, addSequence);
  host.append(runRows, totals[1]);
  return {{ends, totals[1]}, runTokens, runRows, totals[3]};
}

static void requireAddressable(HostCodeBuilder &host, const Rows &rows,
                               const Size &tokens) {
  Size elements = host.product({tokens, rows.heads, rows.headSize});
  host.require(host.atMost(elements, kMaxCompressElements),
               "expected the sequences to hold at most {} elements, as CANN's "
               "offsets have 32 bits, but found {}",
               {kMaxCompressElements, elements});
}

static void lower(HostCodeBuilder &host, CompressOp op,
                  CompressOp::Adaptor operands, ArrayRef<Output> results) {
  const Output &y = results.front();
  host.unless(host.isEmpty(y.shape), [&] {
    Sequences sequences =
        op.getLens() ? getRaggedSequences(host, Windowing::of(op), 2)
                     : getEqualSequences(host, host.getSizes(operands.getX()));
    Rows rows(host, y.shape);
    requireAddressable(host, rows, sequences.tokens);
    Value x = rows.view(operands.getX(), 0, sequences.tokens);
    host.launch<ascend::NsaCompressOp>(x, operands.getW(), sequences.ends,
                                       rows.view(y.tensor, 0, rows.count),
                                       op.getBlockSize(), op.getStride());
  });
}

/// CANN's kernel must not meet a sequence without a window between two others.
/// A launch for each run would round `dw` once a run, so the runs are packed
/// for a single launch instead.
static void lower(HostCodeBuilder &host, CompressGradOp op,
                  CompressGradOp::Adaptor operands, ArrayRef<Output> results) {
  const Output &dx = results[0], &dw = results[1];
  Value x = operands.getX();
  Shape dyShape = host.getSizes(operands.getDy());
  // The rule may know a size that the type of `dy` does not show.
  Condition isEmpty =
      host.either(host.isEmpty(dyShape), host.isEmpty(dx.shape));
  auto zeroBoth = [&] {
    host.zero(dx.tensor);
    host.zero(dw.tensor);
  };

  host.branch(isEmpty, zeroBoth, [&] {
    Rows rows(host, dx.shape);
    Value dy = rows.view(operands.getDy(), 0, Rows(host, dyShape).count);
    auto launch = [&](const Sequences &sequences, const Size &first,
                      Value input, Value gradient) {
      requireAddressable(host, rows, sequences.tokens);
      Value inputRows = rows.view(input, first, sequences.tokens);
      Value gradientRows = rows.view(gradient, first, sequences.tokens);
      host.launch<ascend::NsaCompressGradOp>(
          dy, inputRows, operands.getW(), sequences.ends, gradientRows,
          dw.tensor, op.getBlockSize(), op.getStride());
    };
    if (!op.getLens())
      return launch(getEqualSequences(host, dx.shape), 0, x, dx.tensor);

    PackedSequences packed = packSequences(host, Windowing::of(op), 3);
    host.unless(host.equal(packed.tokens, rows.count),
                [&] { host.zero(dx.tensor); });
    auto copyRuns = [&](Value spread, Value dense, bool isPacking) {
      host.repeat(packed.runs, [&](const Size &run) {
        Size row = host.getEntry(packed.runRows, run);
        Size count =
            host.sub(host.getEntry(packed.runRows, host.add(run, 1)), row);
        Value from =
            rows.view(spread, host.getEntry(packed.runTokens, run), count);
        Value to = rows.view(dense, row, count);
        isPacking ? host.copy(from, to) : host.copy(to, from);
      });
    };
    auto launchInPlace = [&] {
      launch(packed, host.getEntry(packed.runTokens, 0), x, dx.tensor);
    };
    host.branch(host.equal(packed.runs, 1), launchInPlace, [&] {
      Type element = getContents(x).getElementType();
      Shape shape = {packed.tokens, rows.heads, rows.headSize};
      Value packedX = host.allocate(element, shape);
      Value packedDx = host.allocate(element, shape);
      copyRuns(x, packedX, /*isPacking=*/true);
      launch(packed, 0, packedX, packedDx);
      copyRuns(dx.tensor, packedDx, /*isPacking=*/false);
    });
  });
}

//===----------------------------------------------------------------------===//
// GELU's gradient
//===----------------------------------------------------------------------===//

static void lower(HostCodeBuilder &host, GeluGradV2Op op,
                  GeluGradV2Op::Adaptor operands, ArrayRef<Output> results) {
  const Output &dx = results.front();
  host.unless(host.isEmpty(dx.shape), [&] {
    host.launch<ascend::GeluBackwardOp>(
        operands.getDy(), operands.getX(), dx.tensor,
        op.getApproximate() == Approximate::Tanh);
  });
}

//===----------------------------------------------------------------------===//
// Fill-diagonal
//===----------------------------------------------------------------------===//

/// The value of `op`, where aclnnInplaceFillDiagonal gives the same bits. That
/// call takes a host scalar, rounds it to f32, and may time out above 2 GiB.
static std::optional<float> getValueForAclnn(FillDiagonalV2Op op,
                                             TensorType type) {
  Attribute constant;
  matchPattern(op.getValue(), m_Constant(&constant));
  DenseElementsAttr value = ascend::getDenseElements(constant);
  Type element = type.getElementType();
  if (!value || !type.hasStaticShape() ||
      type.getNumElements() > (2LL << 30) / ascend::getElementSize(element))
    return std::nullopt;
  if (auto integer = dyn_cast<IntegerType>(element)) {
    APInt bits = *value.value_begin<APInt>();
    if (integer.getWidth() > 16)
      return std::nullopt;
    bool isUnsigned = integer.isUnsigned() || integer.getWidth() == 1;
    return (isUnsigned ? bits.zext(64) : bits).getSExtValue();
  }
  APFloat number = *value.value_begin<APFloat>();
  if (element.isF64() || number.isNaN() || number.isDenormal())
    return std::nullopt;
  return number.convertToFloat();
}

static void lower(HostCodeBuilder &host, FillDiagonalV2Op op,
                  FillDiagonalV2Op::Adaptor operands,
                  ArrayRef<Output> results) {
  const Output &y = results.front();
  host.unless(host.isEmpty(y.shape), [&] {
    host.copy(operands.getX(), y.tensor);
    if (std::optional<float> value =
            getValueForAclnn(op, getContents(y.tensor)))
      return host.launch<ascend::FillDiagonalOp>(y.tensor, APFloat(*value),
                                                 op.getWrap());
    Diagonal diagonal = getDiagonal(host, y.shape, op.getWrap());
    Value target = host.viewWithStep(y.tensor, diagonal.count, diagonal.step);
    host.launch<ascend::InplaceCopyOp>(
        target, host.view(operands.getValue(), 0, Size(1)));
  });
}

//===----------------------------------------------------------------------===//
// Feeds-repeat
//===----------------------------------------------------------------------===//

/// The custom kernel checks neither of these.
static void requireCustomKernelLimits(HostCodeBuilder &host, Value times,
                                      const Size &rows, const Size &total) {
  // The counts must take less than a quarter of a core's buffer.
  int64_t maxRows =
      48000 / ascend::getElementSize(getContents(times).getElementType());
  host.require(host.atMost(rows, maxRows),
               "expected at most {} entries in 'times' for aclnnFeedsRepeat, "
               "but found {}",
               {maxRows, rows});
  int64_t maxTotal = 1 << 24;
  host.require(host.atMost(total, maxTotal),
               "expected the sum of 'times' to be at most {}, as "
               "aclnnFeedsRepeat adds in f32, but found {}",
               {maxTotal, total});
}

static void lower(HostCodeBuilder &host, FeedsRepeatOp op,
                  FeedsRepeatOp::Adaptor operands, ArrayRef<Output> results,
                  bool usesCustomKernel) {
  const Output &y = results.front();
  host.unless(host.isEmpty(y.shape), [&] {
    auto addCount = [&](Size, Size count, Shape sum) -> Shape {
      return {host.add(sum.front(), count)};
    };
    Size total = host.scan(host.getOperand(1, "times"), {0}, addCount).front();
    Size rows = host.getSize(operands.getFeeds(), 0);
    // As matrices, tensors of any rank are within aclnn's limit.
    Size width = host.product(ArrayRef(y.shape).drop_front());
    auto viewRows = [&](Value tensor, const Size &first, const Size &count) {
      return host.view(tensor, host.mul(first, width), {count, width});
    };
    Condition isAllPadding =
        host.either(host.equal(rows, 0), host.equal(total, 0));

    if (usesCustomKernel) {
      auto zeroAll = [&] { host.zero(y.tensor); };
      return host.branch(isAllPadding, zeroAll, [&] {
        requireCustomKernelLimits(host, operands.getTimes(), rows, total);
        Value feeds = viewRows(operands.getFeeds(), 0, rows);
        Value output = viewRows(y.tensor, 0, y.shape[0]);
        host.launch<ascend::FeedsRepeatOp>(
            feeds, operands.getTimes(), host.materialize(y.shape[0]), output);
      });
    }
    host.unless(isAllPadding, [&] {
      Value feeds = viewRows(operands.getFeeds(), 0, rows);
      Value output = viewRows(y.tensor, 0, total);
      host.launch<ascend::RepeatInterleaveOp>(feeds, operands.getTimes(),
                                              host.materialize(total), output);
    });
    host.zero(viewRows(y.tensor, total, host.sub(y.shape[0], total)));
  });
}

//===----------------------------------------------------------------------===//
// What all operators share
//===----------------------------------------------------------------------===//

/// The operand that a shape rule reads entry by entry, if `op` has one.
static Value getList(CompressOp op) { return op.getLens(); }
static Value getList(CompressGradOp op) { return op.getLens(); }
static Value getList(FeedsRepeatOp op) { return op.getTimes(); }
static Value getList(GeluGradV2Op) { return nullptr; }
static Value getList(FillDiagonalV2Op) { return nullptr; }

/// Emits the checks of `op` and allocates its results. After a check that
/// always fails, they only keep the IR well typed.
static SmallVector<Output, 2> checkAndAllocate(HostCodeBuilder &host,
                                               ShapeRuleOpInterface op) {
  host.run(op);
  if (!host.getFault())
    requireLimits(host, op);
  SmallVector<Output, 2> outputs;
  for (auto [index, type] : llvm::enumerate(op->getResultTypes())) {
    auto declared = cast<TensorType>(type);
    Shape shape;
    if (!host.getFault())
      shape = *host.getResults()[index].shape;
    else if (declared.hasRank())
      for (int64_t size : declared.getShape())
        shape.push_back(std::max<int64_t>(size, 0));
    outputs.push_back({host.allocate(declared.getElementType(), shape), shape});
  }
  return outputs;
}

namespace {
/// Passes `options` on to the op's `lower` function.
template <typename OpT, typename... Options>
struct OperatorLowering final : OpConversionPattern<OpT> {
  OperatorLowering(const TypeConverter &converter, MLIRContext *context,
                   Downloads &downloads, Options... options)
      : OpConversionPattern<OpT>(converter, context), downloads(downloads),
        options(options...) {}

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor operands,
                  ConversionPatternRewriter &rewriter) const override {
    HostCodeBuilder host(rewriter, op, operands.getOperands());
    if (Value list = getList(op);
        list && cast<TensorType>(list.getType()).getRank() == 1)
      host.fetchList(op->getNumOperands() - 1, downloads);
    SmallVector<Output, 2> outputs = checkAndAllocate(host, op);
    if (!host.getFault())
      lower(host, op, operands, outputs, std::get<Options>(options)...);

    SmallVector<Value, 2> results;
    for (auto [output, type] : llvm::zip_equal(outputs, op->getResultTypes()))
      results.push_back(host.castTo(this->getTypeConverter()->convertType(type),
                                    output.tensor));
    rewriter.replaceOp(op, results);
    return success();
  }

  Downloads &downloads;
  std::tuple<Options...> options;
};
} // namespace

void nsa::populateOperatorToAscendPatterns(const TypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           Downloads &downloads,
                                           bool customFeedsRepeat) {
  MLIRContext *context = patterns.getContext();
  patterns
      .add<OperatorLowering<CompressOp>, OperatorLowering<CompressGradOp>,
           OperatorLowering<GeluGradV2Op>, OperatorLowering<FillDiagonalV2Op>>(
          converter, context, downloads);
  patterns.add<OperatorLowering<FeedsRepeatOp, bool>>(
      converter, context, downloads, customFeedsRepeat);
}
