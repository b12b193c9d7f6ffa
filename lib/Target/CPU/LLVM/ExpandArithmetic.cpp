//===- ExpandArithmetic.cpp - Arithmetic that LLVM lacks ------------------===//

#include "Target/CPU/LLVM/ExpandArithmetic.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/IR/CPUOps.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

/// The scalar or vector type of `value`, with another element type.
static Type withElement(Value value, Type element) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(element) : element;
}

/// Upstream expands bf16 only to and from f32.
static LogicalResult extendThroughF32(arith::ExtFOp op,
                                      PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getIn()).isBF16() ||
      getElementTypeOrSelf(op).isF32())
    return rewriter.notifyMatchFailure(op, "it needs no step between");
  Value single =
      arith::ExtFOp::create(rewriter, op.getLoc(),
                            withElement(op, rewriter.getF32Type()), op.getIn());
  rewriter.modifyOpInPlace(op, [&] { op.getInMutable().set(single); });
  return success();
}

/// Rounding to odd first makes the two steps give what one would.
static LogicalResult truncateThroughF32(arith::TruncFOp op,
                                        PatternRewriter &rewriter) {
  Value wide = op.getIn();
  if (!getElementTypeOrSelf(wide).isF64() || !getElementTypeOrSelf(op).isBF16())
    return rewriter.notifyMatchFailure(op, "it is no f64 to bf16");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Type single = withElement(wide, b.getF32Type());
  Type word = withElement(wide, b.getI32Type());
  Value nearest = arith::TruncFOp::create(b, single, wide);
  Value found = math::AbsFOp::create(
      b, arith::ExtFOp::create(b, wide.getType(), nearest));
  Value exact = math::AbsFOp::create(b, wide);
  auto compare = [&](arith::CmpFPredicate predicate) -> Value {
    return arith::ExtUIOp::create(
        b, word, arith::CmpFOp::create(b, predicate, found, exact));
  };
  Value bits = arith::BitcastOp::create(b, word, nearest);
  bits = arith::SubIOp::create(b, bits, compare(arith::CmpFPredicate::OGT));
  bits = arith::OrIOp::create(b, bits, compare(arith::CmpFPredicate::ONE));
  Value odd = arith::BitcastOp::create(b, single, bits);
  rewriter.modifyOpInPlace(op, [&] { op.getInMutable().set(odd); });
  return success();
}

static Value askOpenMP(CodeBuilder &b, Operation *op, StringRef name) {
  auto module = op->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name))
    (void)LLVM::lookupOrCreateFn(b, module, name, {}, b.getI32Type());
  Value number =
      LLVM::CallOp::create(b, b.getI32Type(), name, ValueRange()).getResult();
  return arith::IndexCastOp::create(b, b.getIndexType(), number);
}

/// What `op` means in upstream's ops, once no pass needs its hint; or null.
static Value spellOut(CodeBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](cpu::AccumulateOp op) {
        return arith::AddFOp::create(
            b, op.getSum(),
            arith::ExtFOp::create(b, op.getType(), op.getTerm()));
      })
      .Case([&](cpu::CombineOp op) {
        return vector::makeArithReduction(b, op.getLoc(), op.getKind(),
                                          op.getAccumulator(), op.getTerm());
      })
      .Case([&](cpu::MayFlushOp op) { return op.getOperand(); })
      .Case([&](cpu::WindowRowOp op) {
        return b.add(Value(op.getStart()), Value(op.getOffset()));
      })
      .Case([&](cpu::MaxThreadsOp op) {
        return askOpenMP(b, op, "omp_get_max_threads");
      })
      .Case([&](cpu::ThreadIdOp op) {
        return askOpenMP(b, op, "omp_get_thread_num");
      })
      .Default([](Operation *) { return nullptr; });
}

void nsa::expandArithmetic(ModuleOp module) {
  module.walk([](Operation *op) {
    CodeBuilder b(op);
    if (Value value = spellOut(b, op)) {
      op->getResult(0).replaceAllUsesWith(value);
      op->erase();
    }
  });

  RewritePatternSet first(module.getContext());
  first.add(extendThroughF32).add(truncateThroughF32);
  populateMathPolynomialApproximationPatterns(first, [](StringRef name) {
    return llvm::is_contained({"math.erf", "math.exp", "math.tanh"}, name);
  });
  walkAndApplyPatterns(module, std::move(first));

  RewritePatternSet second(module.getContext());
  arith::populateCeilFloorDivExpandOpsPatterns(second);
  arith::populateExpandBFloat16Patterns(second);
  walkAndApplyPatterns(module, std::move(second));
}
