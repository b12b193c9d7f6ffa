//===- Passes.cpp - Validation, conversion and their pipeline -------------===//

#include "Dialect/Ascend/Conversion/Passes.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CONVERTNSATOASCENDPASS
#define GEN_PASS_DEF_VALIDATETARGETPASS
#include "Dialect/Ascend/Conversion/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// The device tensor for a tensor, other types as they are, or null.
static Type convertType(Type type) {
  if (isa<ascend::AscendDialect>(type.getDialect()))
    return type;
  auto tensor = dyn_cast<TensorType>(type);
  if (ascend::getDataTypeName(tensor ? tensor.getElementType() : type).empty())
    return nullptr;
  if (auto ranked = dyn_cast<RankedTensorType>(type)) {
    // Any other encoding is a note that leaves the elements dense.
    Attribute encoding = ranked.getEncoding();
    if (encoding && encoding.getDialect().getNamespace() == "sparse_tensor")
      return nullptr;
    tensor = ranked.dropEncoding();
  }
  return tensor ? ascend::DeviceTensorType::get(tensor) : type;
}

static SmallVector<Type> getAllTypes(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return llvm::to_vector(llvm::concat<const Type>(function.getArgumentTypes(),
                                                    function.getResultTypes()));
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return types;
}

/// Inference leaves the operands of a faulty op that may never run as they
/// were, so a rank may hide behind a cast.
static Value findRankedSource(Value tensor) {
  while (isa<UnrankedTensorType>(tensor.getType())) {
    auto cast = tensor.getDefiningOp<tensor::CastOp>();
    if (!cast)
      return nullptr;
    tensor = cast.getSource();
  }
  return tensor;
}

/// Reports why `op`, which lies in a function, cannot be converted.
static LogicalResult checkAscendForm(Operation *op) {
  auto refuse = [&] {
    return emitError(op->getLoc())
           << "'" << op->getName() << "' op has no Ascend form";
  };
  SmallVector<Type> types = getAllTypes(op);
  bool isScalarArithmetic =
      isa_and_present<arith::ArithDialect>(op->getDialect()) &&
      llvm::none_of(types, llvm::IsaPred<ShapedType>);
  bool isHostCode = isa_and_present<ascend::AscendDialect>(op->getDialect()) ||
                    isa<CheckOp, cf::AssertOp, func::CallOp, func::FuncOp,
                        func::ReturnOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
                        scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp>(op);
  auto nsaOperator = dyn_cast<ShapeRuleOpInterface>(op);
  if (!isScalarArithmetic && !isHostCode && !nsaOperator &&
      !hasTensorToAscendPattern(op))
    return refuse();

  for (Type type : types) {
    if (!convertType(type))
      return refuse() << ": the device has no type for " << type;
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      if (tensor.hasStaticShape() && ascend::countElements(tensor) > INT64_MAX)
        return refuse() << ": the number of elements of " << type
                        << " overflows 64 bits";
  }
  if (!nsaOperator)
    return success();
  for (OpOperand &operand : op->getOpOperands())
    if (!findRankedSource(operand.get()))
      return refuse() << " while operand #" << operand.getOperandNumber()
                      << " is unranked; give it a rank with "
                         "--nsa-refine-arguments and --nsa-infer-shapes";
  return reportBrokenLimits(nsaOperator, getChipFor(nsaOperator),
                            /*emitsWarnings=*/false);
}

/// The functions to convert: all but the declarations that nothing calls.
/// Reports each op that stands in the way.
static FailureOr<SmallVector<Operation *>> collectFunctions(ModuleOp module) {
  SymbolTableCollection symbols;
  llvm::SetVector<Operation *> functions;
  bool isConvertible = true;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      if (function.isExternal())
        return WalkResult::skip();
      functions.insert(function);
    } else if (isa<ModuleOp>(op)) {
      return WalkResult::advance();
    } else if (!isa<func::FuncOp>(
                   op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>())) {
      emitError(op->getLoc()) << "'" << op->getName()
                              << "' op has no Ascend form outside a function";
      isConvertible = false;
      return WalkResult::skip();
    }
    if (failed(checkAscendForm(op))) {
      isConvertible = false;
      return WalkResult::skip();
    }
    if (auto call = dyn_cast<func::CallOp>(op))
      functions.insert(call.resolveCallableInTable(&symbols));
    return WalkResult::advance();
  });
  if (!isConvertible)
    return failure();
  return SmallVector<Operation *>(functions.getArrayRef());
}

static bool startsWithStream(TypeRange types) {
  return !types.empty() && isa<ascend::StreamType>(types.front());
}

/// Makes the stream the first argument of `function` and of each call in it.
static void passStream(func::FuncOp function) {
  if (!startsWithStream(function.getArgumentTypes()))
    (void)function.insertArgument(
        0, ascend::StreamType::get(function.getContext()), nullptr,
        function.getLoc());
  function.walk([&](func::CallOp call) {
    if (startsWithStream(call.getOperandTypes()))
      return;
    call->insertOperands(0, function.getArgument(0));
    call.removeArgAttrsAttr();
  });
}

static LogicalResult lowerAssert(cf::AssertOp op, PatternRewriter &rewriter) {
  // A check would take `{}` for the place of a value.
  std::string message =
      llvm::join(llvm::split(op.getMsg(), "{}"), StringRef("{ }"));
  rewriter.replaceOpWithNewOp<CheckOp>(op, op.getArg(), message, ValueRange());
  return success();
}

namespace {
struct ValidateTarget final
    : nsa::impl::ValidateTargetPassBase<ValidateTarget> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    getOperation().walk([&](ShapeRuleOpInterface op) {
      std::optional<Chip> chip = getTargetChip(op);
      if (!chip) {
        emitError(op->getParentOfType<ModuleOp>().getLoc())
            << "the module has no target to validate against; record one with "
               "--nsa-set-target=soc=ascend910b";
        signalPassFailure();
        return WalkResult::interrupt();
      }
      if (failed(reportBrokenLimits(op, *chip, /*emitsWarnings=*/true)))
        signalPassFailure();
      return WalkResult::advance();
    });
  }
};

struct ConvertNSAToAscend final
    : nsa::impl::ConvertNSAToAscendPassBase<ConvertNSAToAscend> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<SmallVector<Operation *>> functions =
        collectFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    for (Operation *function : *functions)
      passStream(cast<func::FuncOp>(function));
    getOperation().walk([](ShapeRuleOpInterface op) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(findRankedSource(operand.get()));
    });

    TypeConverter converter;
    converter.addConversion(convertType);
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([&](Operation *op) {
      return !isa<cf::AssertOp>(op) && converter.isLegal(getAllTypes(op));
    });

    RewritePatternSet patterns(&getContext());
    Downloads downloads;
    populateOperatorToAscendPatterns(converter, patterns, downloads,
                                     customFeedsRepeat);
    populateTensorToAscendPatterns(converter, patterns);
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    scf::populateSCFStructuralTypeConversions(converter, patterns);
    patterns.add(lowerAssert);

    // A fold could drop a cast, and its check with it.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyFullConversion(*functions, target, std::move(patterns),
                                   config)))
      signalPassFailure();
  }
};
} // namespace

void nsa::buildNSAToAscendPipeline(OpPassManager &manager,
                                   const NSAToAscendPipelineOptions &options) {
  if (!options.soc.empty())
    manager.addPass(createSetTargetPass({options.soc}));
  manager.addPass(createInferShapesPass());
  manager.addPass(createValidateTargetPass());
  manager.addPass(createConvertNSAToAscendPass({options.customFeedsRepeat}));
  manager.addPass(createCSEPass());
  manager.addPass(createCanonicalizerPass());
  manager.addPass(createCSEPass());
}

void nsa::registerNSAToAscendPipeline() {
  PassPipelineRegistration<NSAToAscendPipelineOptions>(
      "nsa-to-ascend-pipeline",
      "Set the target, infer shapes, validate and convert to ascend",
      buildNSAToAscendPipeline);
}
