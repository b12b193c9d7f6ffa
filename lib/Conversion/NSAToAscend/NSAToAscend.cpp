//===- NSAToAscend.cpp - The conversion to the ascend dialect -------------===//

#include "Conversion/NSAToAscend/Attention/Provenance.h"
#include "Conversion/NSAToAscend/Legality.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Conversion/NSAToAscend/Tensors/Elementwise.h"
#include "Conversion/NSAToLinalg/TosaToLinalg.h"
#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/Transforms/EmitChecks.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CONVERTNSATOASCENDPASS
#include "Dialect/Ascend/Conversion/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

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

/// The bodies of linalg ops are not the host's to run, and stay as they are.
static void workAroundHostFaults(func::FuncOp function) {
  SmallVector<std::pair<Region *, Block *>> bodies;
  function.walk([&](linalg::LinalgOp op) {
    Region &region = op->getRegion(0);
    bodies.emplace_back(&region, region.getBlocks().remove(region.begin()));
  });
  workAroundScalarFaults(function);
  for (auto [region, body] : bodies)
    region->push_back(body);
}

static void prepareFunction(func::FuncOp function) {
  if (!startsWithStream(function.getArgumentTypes()))
    workAroundHostFaults(function);
  recognizeActivations(function);
  passStream(function);
  for (unsigned argument : llvm::seq(function.getNumArguments()))
    if (Attribute mark =
            function.removeArgAttr(argument, NSADialect::kDonatedAttrName))
      function.setArgAttr(argument, ascend::kDonatedAttrName, mark);
}

namespace {
struct ConvertNSAToAscend final
    : nsa::impl::ConvertNSAToAscendPassBase<ConvertNSAToAscend> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    addTosaLoweringDialects(registry);
  }

  LogicalResult lowerTosa() {
    if (failed(checkTosaOps(getOperation())))
      return failure();
    WalkResult result = getOperation().walk([&](func::FuncOp function) {
      return WalkResult(lowerTosaOps(function, [&](OpPassManager &pipeline) {
        return runPipeline(pipeline, function);
      }));
    });
    return failure(result.wasInterrupted());
  }

  void runOnOperation() override {
    lowerExpectations(getOperation());
    if (failed(lowerTosa()))
      return signalPassFailure();
    simplifyTileLoops(getOperation());
    FailureOr<SmallVector<Operation *>> functions =
        collectFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    for (Operation *function : *functions)
      prepareFunction(cast<func::FuncOp>(function));
    getOperation().walk([](ShapeRuleOpInterface op) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(findRankedSource(operand.get()));
    });

    TypeConverter converter;
    converter.addConversion(convertToDeviceType);
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([&](Operation *op) {
      return !isa<cf::AssertOp>(op) && converter.isLegal(getAllTypes(op));
    });

    RewritePatternSet patterns(&getContext());
    OperatorContext shared;
    shared.usesCustomKernels = customFeedsRepeat;
    shared.opsWithRegularBlocks = findOpsWithRegularBlocks(getOperation());
    populateOperatorToAscendPatterns(converter, patterns, shared);
    populateArithmeticToAscendPatterns(converter, patterns);
    populateTensorToAscendPatterns(converter, patterns);
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    scf::populateSCFStructuralTypeConversions(converter, patterns);
    patterns.add(convertAssertToCheck);

    // A fold could drop a cast, and its check with it.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyFullConversion(*functions, target, std::move(patterns),
                                   config)))
      signalPassFailure();
  }
};
} // namespace
