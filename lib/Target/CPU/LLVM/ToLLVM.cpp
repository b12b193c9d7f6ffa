//===- ToLLVM.cpp - Conversion to the LLVM dialect ------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/LLVM/CallRecord.h"
#include "Target/CPU/LLVM/ExpandArithmetic.h"
#include "Target/CPU/LLVM/ProtectStreams.h"
#include "Target/CPU/LLVM/ReturnErrors.h"
#include "Target/CPU/LLVM/ReturnInMemory.h"
#include "Target/CPU/LLVM/ShareIterations.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MPIToLLVM/MPIToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/OpenMPToLLVM/ConvertOpenMPToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUTOLLVMPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct ConvertMulAdd final : ConvertOpToLLVMPattern<cpu::MulAddOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(cpu::MulAddOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::FMulAddOp>(
        op, adaptor.getA(), adaptor.getB(), adaptor.getC());
    return success();
  }
};

/// A buffer holds each `i1` in a byte, where LLVM would pack a vector's bits.
template <typename OpT>
struct ConvertBooleanAccess final : ConvertOpToLLVMPattern<OpT> {
  using ConvertOpToLLVMPattern<OpT>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    VectorType type = op.getVectorType();
    if (!op.getMemRefType().getElementType().isInteger(1) ||
        type.getRank() != 1)
      return rewriter.notifyMatchFailure(op, "it accesses no row of i1");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type bytes = type.clone(b.getI8Type());
    Value address =
        this->getStridedElementPtr(rewriter, op.getLoc(), op.getMemRefType(),
                                   adaptor.getBase(), adaptor.getIndices());
    unsigned alignment = op.getAlignment().value_or(1);
    if constexpr (std::is_same_v<OpT, vector::LoadOp>)
      rewriter.replaceOpWithNewOp<LLVM::TruncOp>(
          op, type, LLVM::LoadOp::create(b, bytes, address, alignment));
    else
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(
          op, LLVM::ZExtOp::create(b, bytes, adaptor.getValueToStore()),
          address, alignment, /*isVolatile=*/false, op.getNontemporal());
    return success();
  }
};
} // namespace

static LogicalResult convertToLLVM(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  // Only moves of bf16 are left. LLVM would route some through f32, by a helper
  // that may be missing and that changes a NaN's bits.
  Type bits = IntegerType::get(context, 16);
  converter.addConversion([bits](BFloat16Type) { return bits; });
  converter.addConversion([&](VectorType type) -> std::optional<Type> {
    if (!type.getElementType().isBF16())
      return std::nullopt;
    return converter.convertType(type.clone(bits));
  });
  returnInMemory(module, converter);
  SymbolTableCollection symbols;

  RewritePatternSet patterns(context);
  patterns.add<ConvertMulAdd, ConvertBooleanAccess<vector::LoadOp>,
               ConvertBooleanAccess<vector::StoreOp>>(converter, /*benefit=*/2);
  populateRecordPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  mpi::populateMPIToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns, &symbols);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateOpenMPToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<CheckOp>();
  configureOpenMPToLLVMConversionLegality(target, converter);
  return applyPartialConversion(module, target, std::move(patterns));
}

/// Calls libm for the math ops that have no intrinsic.
static LogicalResult callLibm(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target
      .addIllegalOp<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp,
                    math::ErfOp, math::ErfcOp, math::ExpM1Op, math::Log1pOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return applyPartialConversion(module, target, std::move(patterns));
}

static LogicalResult verifyConverted(ModuleOp module) {
  Operation *cast = nullptr, *culprit = nullptr;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<UnrealizedConversionCastOp>(op))
      cast = op;
    else if (!isa_and_present<LLVM::LLVMDialect, omp::OpenMPDialect>(
                 op->getDialect()))
      culprit = op;
    return culprit ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (culprit)
    return culprit->emitOpError("cannot be compiled for the CPU");
  if (cast)
    return cast->emitError("a value of type ")
           << cast->getResult(0).getType() << " cannot be compiled for the CPU";
  return success();
}

namespace {
struct ToLLVMPass final : nsa::impl::CPUToLLVMPassBase<ToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    shareIterations(module);
    expandArithmetic(module);
    if (failed(callLibm(module)) || failed(convertToLLVM(module)))
      return signalPassFailure();
    returnErrors(module);
    protectStreams(module);

    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    // Upstream leaves arith's attribute on conversions, and mlir-translate
    // refuses it.
    module.walk([](Operation *op) { op->removeDiscardableAttr("fastmath"); });
    if (failed(verifyConverted(module)))
      signalPassFailure();
  }
};
} // namespace
