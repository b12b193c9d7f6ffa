//===- EmitChecks.cpp - Run-time checks, less the proven ones -------------===//

#include "Dialect/NSA/Transforms/EmitChecks.h"

#include "Dialect/NSA/IR/OpList.h"
#include "Dialect/NSA/Shape/Declaration.h"
#include "Dialect/NSA/Shape/IRShapeEvaluator.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "Dialect/NSA/Sizes/Proofs.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "Dialect/NSA/Utils/EmittedOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_EMITCHECKSPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

static constexpr StringLiteral kProvenName = NSADialect::kProvenAttrName;

namespace {
/// Emits the checks of ops before them. It takes a result's sizes from the rule
/// that gave them: read from the tensor, they would keep its op from fusing.
class CheckEmitter {
public:
  explicit CheckEmitter(MLIRContext *context) : rewriter(context) {}
  ~CheckEmitter() { eraseUnused(rewriter, emitted); }

  /// Gives the list that the rule has scanned first, unless it is sure to fail.
  OpOperand *run(Operation *op, bool emitsChecks);
  Size getSize(CodeBuilder &b, Value tensor, int64_t dim) const;
  void setRows(Value tensor, const Size &rows) { sizes[tensor][0] = rows; }

private:
  class Evaluator;

  IRRewriter rewriter;
  DenseMap<Value, Shape> sizes;
  SmallVector<Operation *> emitted;
};

class CheckEmitter::Evaluator final : public IRShapeEvaluator {
public:
  Evaluator(const CheckEmitter &emitter, CodeBuilder &b, Operation *op,
            bool emitsChecks)
      : IRShapeEvaluator(b, op, emitsChecks), emitter(emitter) {}

private:
  Size readSize(unsigned operand, int64_t dim) override {
    return emitter.getSize(b, getOperandValue(operand), dim);
  }

  const CheckEmitter &emitter;
};
} // namespace

Size CheckEmitter::getSize(CodeBuilder &b, Value tensor, int64_t dim) const {
  auto known = sizes.find(tensor);
  if (known != sizes.end())
    return known->second[dim];
  return b.createOrFold<tensor::DimOp>(tensor, dim);
}

OpOperand *CheckEmitter::run(Operation *op, bool emitsChecks) {
  EmittedOps own(op);
  CodeBuilder b(op);
  Evaluator evaluator(*this, b, op, emitsChecks);
  runUpstreamRule(evaluator, op, findCheckedRule(op));
  for (auto [value, result] :
       llvm::zip(op->getResults(), evaluator.getResults()))
    if (result.shape && !evaluator.getFault() &&
        isa<RankedTensorType>(value.getType()) &&
        llvm::all_of(*result.shape,
                     [](const Size &size) { return size.known || size.value; }))
      sizes[value] = *result.shape;

  for (Operation *next : own.list()) {
    emitted.push_back(next);
    // A rule requires first that these are safe.
    next->walk([&](Operation *inner) {
      if (isa<arith::DivSIOp, tensor::DimOp, tensor::ExtractOp>(inner))
        inner->setAttr(kProvenName, b.getUnitAttr());
    });
  }
  ArrayRef<unsigned> lists = evaluator.getScannedOperands();
  return lists.empty() || evaluator.getFault()
             ? nullptr
             : &op->getOpOperand(lists.front());
}

static void replaceDeclarations(Operation *root) {
  moveExternalDeclarationsToCalls(root);
  forEachDeclaring(root, [](FunctionOpInterface function) {
    expectDeclaredSizes(function);
    eraseDeclaredSizes(function);
  });
}

void nsa::lowerExpectations(Operation *root, bool runtimeChecks) {
  replaceDeclarations(root);
  CheckEmitter emitter(root->getContext());
  root->walk([&](ExpectSizesOp op) {
    emitter.run(op, runtimeChecks);
    op.erase();
  });
}

static void markProven(Operation *op, const Proofs::OpProofs &proofs,
                       bool marksAll) {
  SmallVector<Attribute> messages;
  for (auto [message, isProven] : proofs.requirements)
    if (isProven || marksAll)
      messages.push_back(message);
  if (!messages.empty())
    op->setAttr(kProvenName, ArrayAttr::get(op->getContext(), messages));
}

/// Tells `op` the rows of its result: those of `earlier`, or else its own,
/// which `emitter` has counted.
static void passRows(CheckEmitter &emitter, Operation *op, OpOperand &list,
                     Value earlier) {
  CodeBuilder b(op);
  Size rows = emitter.getSize(b, earlier ? earlier : op->getResult(0), 0);
  emitter.setRows(op->getResult(0), rows);
  list.set(WithRowsOp::create(b, list.get(), b.index(rows)));
}

static void markAndCheckOps(MLIRContext *context, const Proofs &proofs,
                            Checker checker) {
  CheckEmitter emitter(context);
  bool isEarly = checker == Checker::Beforehand;
  for (const auto &[op, found] : proofs.ops) {
    bool isExpectation = isa<ExpectSizesOp>(op);
    if (checker == Checker::OperatorLowering && !isOperator(op) &&
        !isExpectation)
      continue;
    markProven(op, found, /*marksAll=*/false);
    // Without ranks a rule has sizes that no code can compute.
    if (isExpectation ||
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
      continue;
    Value earlier = proofs.sameRows.lookup(op);
    bool passesRows = proofs.sameRows.contains(op) && found.isReliedOn &&
                      (isEarly || (earlier && checker != Checker::Lowering));
    if (!isEarly && !passesRows)
      continue;
    OpOperand *list = emitter.run(op, isEarly && found.isReliedOn);
    markProven(op, found, /*marksAll=*/isEarly && found.isReliedOn);
    if (passesRows && list)
      passRows(emitter, op, *list, earlier);
  }
}

LogicalResult nsa::prepareChecks(ModuleOp module, Checker checker) {
  replaceDeclarations(module);
  module->removeAttr(NSADialect::kSolvedAttrName);
  Proofs proofs(module, checker);
  proofs.run();
  if (failed(proofs.reportContradictions(/*reportsAll=*/false)))
    return failure();

  for (auto &[op, classes] : proofs.equalSizes)
    if (!llvm::equal(classes, llvm::seq<int32_t>(classes.size())))
      op->setAttr(NSADialect::kEqualAttrName,
                  DenseI32ArrayAttr::get(op->getContext(), classes));
  markAndCheckOps(module.getContext(), proofs, checker);
  for (auto [op, answer] : proofs.comparisons) {
    if (!answer)
      continue;
    CodeBuilder b(op);
    op->getResult(0).replaceAllUsesWith(b.truth(*answer != 0));
    op->erase();
  }
  return success();
}

namespace {
struct EmitChecksPass final : nsa::impl::EmitChecksPassBase<EmitChecksPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(prepareChecks(getOperation(), inLowerings
                                                 ? Checker::Lowering
                                                 : Checker::Beforehand)))
      return signalPassFailure();
    lowerExpectations(getOperation());
  }
};
} // namespace
