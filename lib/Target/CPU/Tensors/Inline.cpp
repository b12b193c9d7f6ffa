//===- Inline.cpp - Small helpers join their callers ----------------------===//
//
// Upstream's inliner canonicalises, which the pipeline must not do this early,
// and needs an interface of each dialect that a host may not have registered.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUINLINEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Keeps the module's growth linear. A whole layer has more, and stays a
/// function that is compiled once.
static constexpr int64_t kMaxInlinedOps = 96;

/// Whether `op` has no effect but to give values, or to check sizes.
static bool onlyComputes(Operation *op) {
  if (isa_and_present<bufferization::BufferizationDialect>(op->getDialect()))
    return false;
  return isMemoryEffectFree(op) || isa<ExpectSizesOp>(op);
}

/// Whether `function` is short, and only computes values.
static bool isHelper(func::FuncOp function) {
  if (function.getNoInline() || !function.getBody().hasOneBlock())
    return false;
  int64_t ops = 0;
  WalkResult result = function.getBody().walk([&](Operation *op) {
    return WalkResult(success(++ops <= kMaxInlinedOps && onlyComputes(op)));
  });
  return !result.wasInterrupted();
}

/// The ops keep their locations, so an error reads as it would in the callee.
static void replaceByBody(func::CallOp call, Block &body) {
  OpBuilder b(call);
  IRMapping mapping;
  mapping.map(body.getArguments(), call.getOperands());
  for (Operation &op : body.without_terminator())
    b.clone(op, mapping);
  for (auto [result, returned] :
       llvm::zip_equal(call.getResults(), body.getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
}

namespace {
struct InlinePass final : nsa::impl::CPUInlinePassBase<InlinePass> {
  void runOnOperation() override {
    DenseMap<StringAttr, Block *> helpers;
    const CallGraph *calls = &getAnalysis<CallGraph>();
    for (const CallGraphNode *node : llvm::post_order(calls)) {
      Operation *op = node->isExternal()
                          ? nullptr
                          : node->getCallableRegion()->getParentOp();
      auto function = dyn_cast_if_present<func::FuncOp>(op);
      if (!function || function->getParentOp() != getOperation())
        continue;
      function.walk([&](func::CallOp call) {
        Block *body = helpers.lookup(call.getCalleeAttr().getAttr());
        if (body && !call.getNoInline())
          replaceByBody(call, *body);
      });
      if (isHelper(function))
        helpers[function.getSymNameAttr()] = &function.front();
    }
  }
};
} // namespace
