//===- ExpandMatrices.cpp - Products and transpositions as loops ----------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Support/Elements.h"
#include "Target/CPU/Matrices/Matmul.h"
#include "Target/CPU/Matrices/Transposition.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUEXPANDMATRICESPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Whether packing would take longer than the arithmetic.
static bool isTiny(const Product &product) {
  constexpr uint64_t kMaxTinyProduct = 1024;
  return product.m.known && product.n.known && product.k.known &&
         countElements({*product.m.known, *product.n.known,
                        *product.k.known}) <= kMaxTinyProduct;
}

namespace {
struct ExpandMatricesPass final
    : nsa::impl::CPUExpandMatricesPassBase<ExpandMatricesPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cpu::CPUDialect, LLVM::LLVMDialect, memref::MemRefDialect,
                    omp::OpenMPDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    FailureOr<VectorTarget> target =
        VectorTarget::find(cpu, /*isPortable=*/true, root->getLoc());
    if (failed(target))
      return signalPassFailure();
    root->walk(expandTransposition);
    root->walk([&](linalg::GenericOp op) {
      auto dots = op.getOps<cpu::DotOp>();
      if (!llvm::hasSingleElement(dots))
        return;
      CodeBuilder b(op);
      std::optional<Product> product = Product::match(b, op, *dots.begin());
      if (!product || isTiny(*product))
        return;
      buildMatmul(b, *product, *target);
      op.erase();
    });
    root->walk([](cpu::DotOp dot) {
      if (isa<MemRefType>(dot.getLhs().getType()) &&
          isa<MemRefType>(dot.getRhs().getType()))
        expandToLoops(dot);
    });
  }
};
} // namespace
