//===- SelectKernels.cpp - From each nsa op to its kernel -----------------===//

#include "Conversion/NSAToLinalg/OperatorLowering.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/OpList.h"
#include "Target/CPU/Kernels/KernelEvaluator.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUSELECTKERNELSPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// The op's own kernel if it has one, and else its definition.
static Values buildKernel(Operation *op, KernelEvaluator &sizes) {
  Values results;
  forEachOpWith<ShapeRuleOpInterface::Trait>([&](auto prototype) {
    using OpT = decltype(prototype);
    if (!isa<OpT>(op))
      return;
    if constexpr (OpT::template hasTrait<HasCPUKernel>())
      results = cast<OpT>(op).buildCPUKernel(sizes.b, sizes);
    else
      results = cast<OpT>(op).lowerToLinalg(sizes.b, sizes);
  });
  return results;
}

namespace {
struct SelectKernelsPass final
    : nsa::impl::CPUSelectKernelsPassBase<SelectKernelsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<affine::AffineDialect, bufferization::BufferizationDialect,
                cpu::CPUDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
                math::MathDialect, memref::MemRefDialect, omp::OpenMPDialect>();
  }

  void runOnOperation() override {
    FailureOr<VectorTarget> target =
        VectorTarget::find(cpu, portable, getOperation()->getLoc());
    if (failed(target))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](ShapeRuleOpInterface op) {
      if (!isa<NSADialect>(op->getDialect()) ||
          failed(sharpenOperands(rewriter, op)))
        return;
      KernelBuilder b(op, *target);
      KernelEvaluator sizes(b, op);
      replaceOperator(rewriter, op, b, sizes,
                      [&] { return buildKernel(op, sizes); });
    });
    if (failed(reportUnlowered(getOperation())))
      signalPassFailure();
  }
};
} // namespace
