//===- AscendToEmitC.cpp - From the ascend dialect to EmitC ---------------===//

#include "Target/Ascend/Cpp/EmitCStages.h"

#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/Ascend/Cpp/HostArithmetic.h"
#include "Target/Ascend/Cpp/Spelling.h"
#include "mlir/Conversion/ArithToEmitC/ArithToEmitC.h"
#include "mlir/Conversion/SCFToEmitC/SCFToEmitC.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ascend;

static Type convertType(Type type) {
  MLIRContext *context = type.getContext();
  if (isa<AscendDialect>(type.getDialect()))
    return emitc::OpaqueType::get(context, spellType(type));
  // Sizes are signed, and C++ has no portable 16-bit floats.
  if (type.isIndex())
    return IntegerType::get(context, 64);
  if (type.isF16() || type.isBF16())
    return IntegerType::get(context, 16, IntegerType::Unsigned);
  return type;
}

static std::string joinPlaceholders(size_t count) {
  return llvm::join(SmallVector<StringRef>(count, "{}"), ", ");
}

namespace {
/// Writes the C++ of one op.
struct CppBuilder {
  Value literal(const Twine &text, Type type = nullptr) const {
    return emitc::LiteralOp::create(
        rewriter, loc, type ? convertType(type) : rewriter.getI64Type(),
        text.str());
  }

  /// Each `{}` in `format` stands for the next of `values`.
  void statement(const Twine &format, ValueRange values) const {
    emitc::VerbatimOp::create(rewriter, loc, format.str(), values);
  }

  ValueRange call(const Twine &callee, ValueRange arguments,
                  Type result = nullptr) const {
    SmallVector<Type, 1> results;
    if (result)
      results.push_back(convertType(result));
    return emitc::CallOpaqueOp::create(rewriter, loc, results, callee.str(),
                                       arguments)
        .getResults();
  }

  Value dataType(DeviceTensorType type) const {
    return literal(getDataTypeName(type.getElementType()));
  }

  /// `arguments`, and then all sizes of `type`.
  SmallVector<Value> withSizes(SmallVector<Value> arguments,
                               DeviceTensorType type,
                               ValueRange dynamicSizes = {}) const {
    auto next = dynamicSizes.begin();
    for (int64_t size : type.getContents().getShape())
      arguments.push_back(ShapedType::isStatic(size) ? literal(Twine(size))
                                                     : *next++);
    return arguments;
  }

  ConversionPatternRewriter &rewriter;
  Location loc;
};

using Results = SmallVector<Value, 1>;
} // namespace

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

static Results emit(const CppBuilder &cpp, AllocOp op, AllocOp::Adaptor args) {
  return cpp.call("allocate",
                  cpp.withSizes({args.getStream(), cpp.dataType(op.getType())},
                                op.getType(), args.getSizes()),
                  op.getType());
}

static Results emit(const CppBuilder &cpp, ConstantOp op,
                    ConstantOp::Adaptor args) {
  Value bytes = cpp.literal(spellBytes(getDenseElements(op.getValue())));
  return cpp.call(
      "constant",
      cpp.withSizes({args.getStream(), bytes, cpp.dataType(op.getType())},
                    op.getType()),
      op.getType());
}

static Results emit(const CppBuilder &cpp, UploadOp op,
                    UploadOp::Adaptor args) {
  DeviceTensorType type = op.getType();
  SmallVector<Value> arguments = {args.getStream(), cpp.dataType(type)};
  llvm::append_range(arguments, args.getElements());
  Results list =
      cpp.call("uploadScalars<" + spellType(type.getElementType()) + ">",
               arguments, type);
  if (type.getContents().getRank() == 1)
    return list;
  return cpp.call("view", cpp.withSizes({list.front(), cpp.literal("0")}, type),
                  type);
}

static Results emit(const CppBuilder &cpp, ViewOp op, ViewOp::Adaptor args) {
  SmallVector<Value> arguments = cpp.withSizes(
      {args.getSource(), args.getOffset()}, op.getType(), args.getSizes());
  if (!args.getStep())
    return cpp.call("view", arguments, op.getType());
  arguments.push_back(args.getStep());
  return cpp.call("stridedView", arguments, op.getType());
}

static Results emit(const CppBuilder &cpp, StridedViewOp op,
                    StridedViewOp::Adaptor args) {
  SmallVector<Value> arguments = cpp.withSizes(
      {args.getSource(), args.getOffset()}, op.getType(), args.getSizes());
  llvm::append_range(arguments, args.getStrides());
  return cpp.call("stridedView", arguments, op.getType());
}

/// If this is the last use of the source, it is released between the two calls.
static Results emit(const CppBuilder &cpp, WritableOp op,
                    WritableOp::Adaptor args) {
  Results result = cpp.call("share", args.getSource(), op.getType());
  cpp.call("makeWritable", {args.getStream(), result.front()});
  return result;
}

static Results emit(const CppBuilder &cpp, UploadArrayOp op,
                    UploadArrayOp::Adaptor args) {
  DeviceTensorType type = op.getType();
  return cpp.call("uploadArray<" + spellType(type.getElementType()) + ">",
                  {args.getStream(), cpp.dataType(type), args.getArray()},
                  type);
}

static Results emit(const CppBuilder &cpp, DownloadOp op,
                    DownloadOp::Adaptor args) {
  Value orZeros = cpp.literal(op.getOrZeros() ? "true" : "false");
  return cpp.call("download", {args.getStream(), args.getSource(), orZeros},
                  op.getType());
}

static Results emit(const CppBuilder &, CastOp, CastOp::Adaptor args) {
  return {args.getSource()};
}

static Results emit(const CppBuilder &cpp, LoadOp op, LoadOp::Adaptor args) {
  return cpp.call("load<" + spellType(op.getType()) + ">", args.getOperands(),
                  op.getType());
}

static Results emit(const CppBuilder &cpp, SynchronizeOp,
                    SynchronizeOp::Adaptor args) {
  cpp.statement("{}.synchronize();", args.getStream());
  return {};
}

static Results emit(const CppBuilder &cpp, IntArrayOp op, IntArrayOp::Adaptor) {
  auto spell = [&](int64_t entry) {
    return spellScalar(cpp.rewriter.getI64IntegerAttr(entry));
  };
  std::string entries =
      llvm::join(llvm::map_range(op.getEntries(), spell), ", ");
  return cpp.call("makeArray", cpp.literal("{" + entries + "}"), op.getType());
}

static Results emit(const CppBuilder &cpp, AppendOp, AppendOp::Adaptor args) {
  cpp.statement("{}.push_back({});", args.getOperands());
  return {};
}

static Results emit(const CppBuilder &cpp, nsa::CheckOp op,
                    nsa::CheckOp::Adaptor args) {
  SmallVector<Value> arguments(args.getOperands());
  std::string format =
      nsa::getPrintfFormat(op, nsa::getErrorPrefix(op.getLoc()));
  arguments.insert(arguments.begin() + 1, cpp.literal(spellString(format)));
  cpp.statement("require(" + joinPlaceholders(arguments.size()) + ");",
                arguments);
  return {};
}

static Results emit(const CppBuilder &cpp, arith::ConstantOp op,
                    arith::ConstantOp::Adaptor) {
  return {cpp.literal(spellScalar(op.getValue()), op.getType())};
}

static Results emit(const CppBuilder &cpp, func::CallOp op,
                    func::CallOp::Adaptor args) {
  MLIRContext *context = op.getContext();
  SmallVector<Value> arguments(args.getOperands());
  for (Type type : op.getResultTypes())
    arguments.push_back(emitc::VariableOp::create(
        cpp.rewriter, cpp.loc, emitc::LValueType::get(convertType(type)),
        emitc::OpaqueAttr::get(context, "")));
  cpp.statement(spellBodyName(op.getCallee()) + "(" +
                    joinPlaceholders(arguments.size()) + ");",
                arguments);
  Results results;
  for (Value variable : ArrayRef(arguments).take_back(op.getNumResults()))
    results.push_back(emitc::LoadOp::create(
        cpp.rewriter, cpp.loc,
        cast<emitc::LValueType>(variable.getType()).getValueType(), variable));
  return results;
}

static Results emit(const CppBuilder &cpp, func::ReturnOp op,
                    func::ReturnOp::Adaptor args) {
  auto references =
      op->getParentRegion()->getArguments().take_back(op.getNumOperands());
  for (auto [reference, value] : llvm::zip(references, args.getOperands()))
    cpp.statement(kAssignResult, {reference, value});
  emitc::ReturnOp::create(cpp.rewriter, cpp.loc, Value());
  return {};
}

namespace {
template <typename OpT>
struct Emit final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor args,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, emit({rewriter, op.getLoc()}, op, args));
    return success();
  }
};

/// For an op whose operands are the arguments of a function of the prelude.
struct EmitCall final : ConversionPattern {
  EmitCall(const TypeConverter &converter, MLIRContext *context,
           StringRef opName, StringRef callee)
      : ConversionPattern(converter, opName, /*benefit=*/1, context),
        callee(callee) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> args,
                  ConversionPatternRewriter &rewriter) const override {
    Type result = op->getNumResults() ? op->getResult(0).getType() : nullptr;
    rewriter.replaceOp(
        op, CppBuilder{rewriter, op->getLoc()}.call(callee, args, result));
    return success();
  }

  StringRef callee;
};

struct EmitFunction final : OpConversionPattern<func::FuncOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(func::FuncOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    TypeConverter::SignatureConversion signature(op.getNumArguments());
    for (auto [index, type] : llvm::enumerate(op.getArgumentTypes()))
      signature.addInputs(index, convertType(type));
    for (Type type : op.getResultTypes())
      signature.addInputs(
          emitc::OpaqueType::get(getContext(), spellType(type) + " &"));

    auto function = emitc::FuncOp::create(
        rewriter, op.getLoc(), spellBodyName(op.getName()),
        rewriter.getFunctionType(signature.getConvertedTypes(), {}));
    function.setSpecifiersAttr(rewriter.getStrArrayAttr({"static"}));
    rewriter.inlineRegionBefore(op.getBody(), function.getBody(),
                                function.end());
    rewriter.applySignatureConversion(&function.front(), signature,
                                      getTypeConverter());
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

LogicalResult ascend::convertToEmitC(ModuleOp module) {
  MLIRContext *context = module.getContext();
  context->loadDialect<arith::ArithDialect, emitc::EmitCDialect>();
  nsa::prepareHostArithmetic(module);
  // Upstream's pattern skips a `do` region that only yields, and loops for
  // ever.
  module.walk([](scf::WhileOp loop) {
    if (OpBuilder b(loop.getYieldOp());
        loop.getAfterBody()->front().hasTrait<OpTrait::IsTerminator>())
      emitc::VerbatimOp::create(b, loop.getLoc(), "// The next iteration.");
  });
  TypeConverter converter;
  RewritePatternSet patterns(context);
  arith::populateArithExpandOpsPatterns(patterns);
  populateArithToEmitCPatterns(converter, patterns);
  populateSCFToEmitCConversionPatterns(patterns, converter);
  // Added last, so that it overrides upstream's unsigned `size_t` for `index`.
  converter.addConversion(convertType);

  patterns.add<Emit<AllocOp>, Emit<AppendOp>, Emit<CastOp>, Emit<ConstantOp>,
               Emit<DownloadOp>, Emit<IntArrayOp>, Emit<LoadOp>,
               Emit<StridedViewOp>, Emit<UploadArrayOp>, Emit<WritableOp>,
               Emit<SynchronizeOp>, Emit<UploadOp>, Emit<ViewOp>,
               Emit<arith::ConstantOp>, Emit<func::CallOp>,
               Emit<func::ReturnOp>, Emit<nsa::CheckOp>, EmitFunction>(
      converter, context,
      /*benefit=*/2);
  nsa::populateHostArithmeticPatterns(converter, patterns);
  populateLaunchToEmitCPattern(converter, patterns);
  const std::pair<StringRef, StringRef> calls[] = {
      {CausalMaskOp::getOperationName(), "causalMask"},
      {CopyOp::getOperationName(), "copy"},
      {DimOp::getOperationName(), "dim"},
      {EntryOp::getOperationName(), "entry"},
      {RankOp::getOperationName(), "rank"},
      {ZeroOp::getOperationName(), "zero"},
      {math::SqrtOp::getOperationName(), "__builtin_sqrt"}};
  for (auto [opName, callee] : calls)
    patterns.add<EmitCall>(converter, context, opName, callee);

  ConversionTarget target(*context);
  target.addLegalDialect<emitc::EmitCDialect>();
  target.addLegalOp<ModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  // Upstream's pattern for scf.while assigns its inits without converting them.
  module.walk([](UnrealizedConversionCastOp cast) {
    cast.replaceAllUsesWith(cast.getInputs());
    cast.erase();
  });
  return verify(module);
}
