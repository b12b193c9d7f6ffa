//===- Provenance.cpp - Where a list of blocks comes from -----------------===//

#include "Conversion/NSAToAscend/Attention/Provenance.h"

#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

/// A value, and the calls through which it was reached.
using CalledValue = std::pair<Value, SmallVector<Operation *>>;

/// Ends the search in a recursive function.
static constexpr int kMaxTraceSteps = 64;

/// Follows `value` back through casts, and into and out of `calls`.
static CalledValue traceSource(SymbolTableCollection &symbols, Value value,
                               SmallVector<Operation *> calls = {}) {
  for (int step = 0; value && step < kMaxTraceSteps; ++step) {
    auto argument = dyn_cast<BlockArgument>(value);
    if (auto cast = value.getDefiningOp<tensor::CastOp>()) {
      value = cast.getSource();
    } else if (auto call = value.getDefiningOp<func::CallOp>()) {
      Region &body = call.resolveCallableInTable(&symbols)->getRegion(0);
      if (!body.hasOneBlock())
        break;
      calls.push_back(call);
      value = body.front().getTerminator()->getOperand(
          llvm::cast<OpResult>(value).getResultNumber());
    } else if (argument && !calls.empty()) {
      value = calls.pop_back_val()->getOperand(argument.getArgNumber());
    } else {
      break;
    }
  }
  return {value, value ? calls : SmallVector<Operation *>()};
}

template <typename OpT>
static bool hasRegularBlocks(SymbolTableCollection &symbols, OpT op) {
  CalledValue blocks = traceSource(symbols, op.getBlocks());
  auto ranking = blocks.first.getDefiningOp<CompressAttentionOp>();
  auto areSame = [&](Value here, Value there) {
    return traceSource(symbols, here) ==
           traceSource(symbols, there, blocks.second);
  };
  return ranking && ranking.getSelectSize() == op.getSelectSize() &&
         ranking.getSeqLenType() == op.getSeqLenType() &&
         areSame(op.getLens(), ranking.getLens()) &&
         areSame(op.getQueries(), ranking.getQueries());
}

DenseSet<Operation *> nsa::findOpsWithRegularBlocks(ModuleOp module) {
  SymbolTableCollection symbols;
  DenseSet<Operation *> found;
  module.walk([&](Operation *op) {
    auto forward = dyn_cast<SelectedAttentionOp>(op);
    auto gradient = dyn_cast<SelectedAttentionGradOp>(op);
    if ((forward && hasRegularBlocks(symbols, forward)) ||
        (gradient && hasRegularBlocks(symbols, gradient)))
      found.insert(op);
  });
  return found;
}
