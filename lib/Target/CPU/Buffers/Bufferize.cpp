//===- Bufferize.cpp - From tensors to buffers ----------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Buffers/Constants.h"
#include "Target/CPU/Buffers/CopyOnWrite.h"
#include "Target/CPU/Buffers/OneShot.h"
#include "Target/CPU/IR/CPUOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUBUFFERIZEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Erases what follows a check that always fails. Such code may cast between
/// sizes that conflict, which no buffer can do.
static void eraseAfterFailure(Block *block) {
  auto checks = block->getOps<CheckOp>();
  auto failing = llvm::find_if(checks, [](CheckOp check) {
    return matchPattern(check.getCondition(), m_Zero());
  });
  if (failing == checks.end() || !block->mightHaveTerminator() ||
      !block->getParent()->hasOneBlock() || block->back().getNumRegions() != 0)
    return;
  Operation *terminator = block->getTerminator();
  Operation *last = terminator->getPrevNode();
  CodeBuilder b(terminator);
  for (OpOperand &operand : terminator->getOpOperands())
    operand.set(ub::PoisonOp::create(b, operand.get().getType()));
  while (last != *failing)
    std::exchange(last, last->getPrevNode())->erase();
}

/// Poison stands on paths that do not use it.
static void expandPoison(ub::PoisonOp op) {
  auto type = dyn_cast<TensorType>(op.getType());
  if (!type)
    return;
  CodeBuilder b(op);
  auto ranked = type.hasRank()
                    ? cast<RankedTensorType>(type)
                    : RankedTensorType::get(int64_t{0}, type.getElementType());
  SmallVector<Value> sizes(ranked.getNumDynamicDims(), b.index(0));
  Value empty = tensor::EmptyOp::create(b, ranked, sizes);
  op.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(type, empty));
  op.erase();
}

namespace {
struct BufferizePass final : nsa::impl::CPUBufferizePassBase<BufferizePass> {
  using Base::Base;

  /// A host need not have registered what this and the next passes rely on.
  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<bufferization::BufferizationDialect, cpu::CPUDialect,
                linalg::LinalgDialect, memref::MemRefDialect, ub::UBDialect>();
    registerBufferizationModels(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    module.walk(eraseAfterFailure);
    module.walk(expandPoison);
    if (failed(prepareConstants(module)))
      return signalPassFailure();

    // Upstream's analysis would walk them even if it were told to skip them.
    SmallVector<func::FuncOp> directors;
    if (copyOnWrite)
      directors = findDirectors(module);
    auto order = llvm::to_vector(module.getOps<func::FuncOp>());
    for (func::FuncOp function : directors)
      function->remove();
    LogicalResult result = runOneShotBufferize(module, copyOnWrite);
    for (func::FuncOp function : order) {
      function->remove();
      module.push_back(function);
    }
    if (failed(result))
      return signalPassFailure();
    bufferizeDirectors(module, directors);
  }
};
} // namespace
