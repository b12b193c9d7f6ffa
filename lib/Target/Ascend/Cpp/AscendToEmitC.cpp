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
      "upload",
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
  return cpp.call("viewWithStep", arguments, op.getType());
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

/// Upstream would write `|` and `&` between truths too.
template <typename OpT, typename LogicalOpT>
struct EmitLogical final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor args,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(1))
      return rewriter.notifyMatchFailure(op, "the operands are no truths");
    rewriter.replaceOpWithNewOp<LogicalOpT>(op, op.getType(), args.getLhs(),
                                            args.getRhs());
    return success();
  }
};

/// Upstream has no pattern for a truth as a signed number, which is -1 or 0.
template <typename OpT>
struct EmitSignedTruth final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor args,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getIn().getType().isInteger(1))
      return rewriter.notifyMatchFailure(op, "the operand is no truth");
    CppBuilder cpp{rewriter, op.getLoc()};
    Value minusOne = cpp.literal("-1", op.getType());
    rewriter.replaceOpWithNewOp<emitc::ConditionalOp>(
        op, minusOne.getType(), args.getIn(), minusOne,
        cpp.literal("0", op.getType()));
    return success();
  }
};

struct EmitLaunch final : OpInterfaceConversionPattern<LaunchOpInterface> {
  using OpInterfaceConversionPattern::OpInterfaceConversionPattern;

  LogicalResult
  matchAndRewrite(LaunchOpInterface op, ArrayRef<Value> args,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Value> values = {args.front()};
    std::string arguments;
    for (OpFoldResult argument : op.getEntryArguments()) {
      arguments += "      ";
      auto attribute = dyn_cast<Attribute>(argument);
      if (auto value = dyn_cast<Value>(argument)) {
        values.push_back(rewriter.getRemappedValue(value));
        arguments += value.getType().isIndex() ? "{}" : "launch.describe({})";
      } else if (auto text = dyn_cast<StringAttr>(attribute)) {
        arguments += "const_cast<char *>(" + spellString(text) + ")";
      } else if (auto number = dyn_cast<FloatAttr>(attribute)) {
        arguments += "launch.describe(" + spellScalar(number) + ")";
      } else {
        arguments += spellScalar(cast<TypedAttr>(attribute));
      }
      arguments += ",\n";
    }
    StringRef entry = op.getEntryName();
    CppBuilder{rewriter, op.getLoc()}.statement(
        "{{\n  Launch launch({}, " + spellString(entry) + ");\n  launch.plan(" +
            entry + "GetWorkspaceSize(\n" + arguments +
            "      &launch.workspaceSize, &launch.executor));\n  launch.run(" +
            entry +
            "(\n      launch.workspace, launch.workspaceSize, launch.executor, "
            "launch.stream));\n}",
        values);
    rewriter.eraseOp(op);
    return success();
  }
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

  patterns
      .add<Emit<AllocOp>, Emit<AppendOp>, Emit<CastOp>, Emit<ConstantOp>,
           Emit<IntArrayOp>, Emit<LoadOp>, Emit<SynchronizeOp>, Emit<UploadOp>,
           Emit<ViewOp>, Emit<arith::ConstantOp>, Emit<func::CallOp>,
           Emit<func::ReturnOp>, Emit<nsa::CheckOp>, EmitFunction, EmitLaunch,
           EmitLogical<arith::AndIOp, emitc::LogicalAndOp>,
           EmitLogical<arith::OrIOp, emitc::LogicalOrOp>,
           EmitSignedTruth<arith::ExtSIOp>, EmitSignedTruth<arith::IndexCastOp>,
           EmitSignedTruth<arith::SIToFPOp>>(converter, context,
                                             /*benefit=*/2);
  const std::pair<StringRef, StringRef> calls[] = {
      {CopyOp::getOperationName(), "copy"},
      {DimOp::getOperationName(), "dim"},
      {DownloadOp::getOperationName(), "download"},
      {EntryOp::getOperationName(), "entry"},
      {RankOp::getOperationName(), "rank"},
      {ZeroOp::getOperationName(), "zero"}};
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
