//===- NSAToAscend.cpp - The conversion to the ascend dialect -------------===//

#include "Conversion/NSAToAscend/Legality.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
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

namespace {
struct ConvertNSAToAscend final
    : nsa::impl::ConvertNSAToAscendPassBase<ConvertNSAToAscend> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<SmallVector<Operation *>> functions =
        collectFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    for (Operation *op : *functions) {
      auto function = cast<func::FuncOp>(op);
      if (!startsWithStream(function.getArgumentTypes()))
        workAroundScalarFaults(function);
      passStream(function);
      // Donation is a permission, which host code does not use.
      for (unsigned argument : llvm::seq(function.getNumArguments()))
        function.removeArgAttr(argument, NSADialect::kDonatedAttrName);
    }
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
    Downloads downloads;
    populateOperatorToAscendPatterns(converter, patterns, downloads,
                                     customFeedsRepeat);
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
