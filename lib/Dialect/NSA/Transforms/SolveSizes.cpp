//===- SolveSizes.cpp - Letting requirements flow backwards ---------------===//
//
// A change that relies on a fact comes with an `nsa.expect_sizes` of that fact,
// since the op that requires it may be erased later. Those that turn out to be
// needless are erased at the end.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Shape/Declaration.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "Dialect/NSA/Sizes/SizeAnalysis.h"
#include "Dialect/NSA/Sizes/Unanimous.h"
#include "Dialect/NSA/Transforms/Inference.h"
#include "Support/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_SOLVESIZESPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

namespace {
/// Finds what is known of each value by the end of its block.
class BackwardFacts final : public SizeAnalysis {
public:
  explicit BackwardFacts(ModuleOp module)
      : SizeAnalysis(module, Overflow::Exact) {}

  /// Each tells whether it has changed the IR.
  bool sharpenArguments(bool keepSignatures);
  bool sharpenOthers();

  bool provesCheck = false;

private:
  /// A program's own assertion is to fail with its own words.
  bool isChecked(Operation *, const SymbolicEvaluator *evaluator) override {
    return evaluator != nullptr;
  }
  void sawRequirement(Operation *op, const Requirement &,
                      bool isProven) override {
    provesCheck |= isProven && isa<ShapeRuleOpInterface>(op);
  }
  void leaveBlock(Block &block) override;
  void recordType(Value value);

  llvm::MapVector<Value, Type> types;
  Unanimous<Operation *, std::optional<int64_t>> constants;
};

/// Finds the `nsa.expect_sizes` that follow from checks that no pass erases.
class RedundantExpectations final : public SizeAnalysis {
public:
  explicit RedundantExpectations(ModuleOp module)
      : SizeAnalysis(module, Overflow::Exact) {}

  void erase() {
    for (auto [op, isRedundant] : redundant)
      if (isRedundant)
        op->erase();
  }

private:
  bool isChecked(Operation *op, const SymbolicEvaluator *evaluator) override {
    // Inlining would drop the declaration of a function that is called.
    if (isa<FunctionOpInterface>(op))
      return !program.isCalled(op);
    return !evaluator || isa<ExpectSizesOp>(op);
  }
  void sawRule(Operation *op, const SymbolicEvaluator &) override {
    if (isa<ExpectSizesOp>(op))
      redundant.vote(op, true);
  }
  void sawRequirement(Operation *op, const Requirement &,
                      bool isProven) override {
    if (isa<ExpectSizesOp>(op))
      redundant.vote(op, isProven);
  }

  Unanimous<Operation *, bool> redundant;
};
} // namespace

void BackwardFacts::recordType(Value value) {
  auto type = dyn_cast<TensorType>(value.getType());
  if (!type || type.hasStaticShape())
    return;
  ValueTerms known = getTerms(value);
  Type found = type;
  // A program may compare a rank with any number.
  constexpr int64_t kMaxRank = 1024;
  std::optional<int64_t> rank = facts.simplify(known.getRank())->getValue();
  if (rank && (type.hasRank() || *rank <= kMaxRank)) {
    SmallVector<int64_t> shape;
    for (int64_t dim = 0; dim < *rank; ++dim) {
      auto size = facts.simplify(known.getSize(pool, dim))->getValue();
      shape.push_back(size >= 0 ? *size : ShapedType::kDynamic);
    }
    // No tensor has so many elements, and the run-time checks will say so.
    if (ShapedType::isDynamicShape(shape) || countElements(shape) <= INT64_MAX)
      found = type.clone(shape);
  }
  auto [entry, isFirst] = types.try_emplace(value, found);
  if (!isFirst)
    entry->second = getLeastSpecificType(entry->second, found);
}

void BackwardFacts::leaveBlock(Block &block) {
  for (Value argument : block.getArguments())
    recordType(argument);
  for (Operation &op : block) {
    for (Value result : op.getResults())
      recordType(result);
    if (isa<arith::CmpIOp, tensor::DimOp>(op) &&
        !isa<ShapedType>(op.getResult(0).getType()))
      constants.vote(&op, facts.glance(getTerm(op.getResult(0)))->getValue());
  }
}

/// Whether each user of `value` checks it, or casts it to `sharper` at least.
static bool isSharpened(Value value, Type sharper) {
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    return isa<ExpectSizesOp>(user) ||
           (isa<tensor::CastOp>(user) &&
            isAsSpecific(user->getResult(0).getType(), sharper));
  });
}

static bool sharpenByCast(Value value, Type sharper) {
  if (sharper == value.getType() || isSharpened(value, sharper))
    return false;
  auto sizes = llvm::map_to_vector(
      cast<TensorType>(sharper).getShape(), [](int64_t size) {
        return ShapedType::isStatic(size) ? std::to_string(size) : "_";
      });
  OpBuilder b(value.getContext());
  b.setInsertionPointAfterValue(value);
  castThrough(
      value, cast<TensorType>(sharper),
      ExpectSizesOp::create(b, value.getLoc(), value,
                            b.getStrArrayAttr({llvm::join(sizes, ", ")}),
                            /*assume=*/nullptr));
  return true;
}

bool BackwardFacts::sharpenArguments(bool keepSignatures) {
  bool isChanged = false;
  for (const inference::Function &function : program.getFunctions()) {
    auto op = dyn_cast<FunctionOpInterface>(function.op);
    if (!op || !function.isRoot)
      continue;
    auto sharper = llvm::map_to_vector(op.getArguments(), [&](Value argument) {
      return types.contains(argument) ? types[argument] : argument.getType();
    });
    if (function.keepsResultTypes || program.isCalled(op) ||
        (keepSignatures && function.isEntry)) {
      for (auto [argument, type] : llvm::zip_equal(op.getArguments(), sharper))
        isChanged |= sharpenByCast(argument, type);
    } else if (ArrayRef(sharper) != op.getArgumentTypes()) {
      setArgumentTypes(op, sharper);
      isChanged = true;
    }
  }
  return isChanged;
}

/// Keeps it checked that `op` has the value `answer`.
static void expectAnswer(Operation *op, int64_t answer) {
  SmallVector<Value> values;
  SmallVector<std::string> sizes;
  // A size is read from its tensor, so that its `tensor.dim` can go.
  auto name = [&](Value value, std::string fresh) -> std::string {
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)) &&
                        !constant.isMinSignedValue())
      return std::to_string(constant.getSExtValue());
    auto dim = value.getDefiningOp<tensor::DimOp>();
    auto type = dim ? dyn_cast<RankedTensorType>(dim.getSource().getType())
                    : RankedTensorType();
    uint64_t place = type ? dim.getConstantIndex().value_or(-1) : -1;
    if (type && place < type.getShape().size()) {
      SmallVector<StringRef> entries(type.getRank(), "_");
      entries[place] = fresh;
      values.push_back(dim.getSource());
      sizes.push_back(llvm::join(entries, ", "));
      return fresh;
    }
    OpBuilder b(op->getContext());
    b.setInsertionPointAfterValue(value);
    if (!value.getType().isIndex())
      value = arith::IndexCastOp::create(b, value.getLoc(), b.getIndexType(),
                                         value);
    values.push_back(value);
    return sizes.emplace_back(fresh);
  };

  std::string fact;
  if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
    // In the order of arith's predicates. An unsigned one is proven only of
    // what is not negative.
    static constexpr StringLiteral kRelations[] = {
        " == ", " != ", " < ",  " <= ", " > ",
        " >= ", " < ",  " <= ", " > ",  " >= "};
    arith::CmpIPredicate holds = comparison.getPredicate();
    holds = answer ? holds : arith::invertPredicate(holds);
    std::string lhs = name(comparison.getLhs(), "lhs");
    std::string rhs = name(comparison.getRhs(), "rhs");
    fact = lhs + kRelations[llvm::to_underlying(holds)].str() + rhs;
    if (holds >= arith::CmpIPredicate::ult)
      fact = "0 <= " + fact + " >= 0";
  } else {
    fact = name(op->getResult(0), "size") + " == " + std::to_string(answer);
  }
  OpBuilder b(op->getContext());
  b.setInsertionPointAfter(op);
  ExpectSizesOp::create(
      b, op->getLoc(), values,
      b.getStrArrayAttr(SmallVector<StringRef>(sizes.begin(), sizes.end())),
      b.getStrArrayAttr({fact}));
}

/// Replaces the uses of a `tensor.dim` or an `arith.cmpi` by a constant.
static bool foldToAnswer(Operation *op, int64_t answer) {
  Value result = op->getResult(0);
  // A check that is already explicit is what keeps its fact checked.
  auto isOwnCheck = llvm::IsaPred<ExpectSizesOp, CheckOp>;
  if (llvm::all_of(result.getUsers(), isOwnCheck))
    return false;
  OpBuilder b(op);
  Value constant = arith::ConstantOp::create(
      b, op->getLoc(), b.getIntegerAttr(result.getType(), answer));
  result.replaceUsesWithIf(
      constant, [&](OpOperand &use) { return !isOwnCheck(use.getOwner()); });
  expectAnswer(op, answer);
  return true;
}

bool BackwardFacts::sharpenOthers() {
  bool isChanged = false;
  for (auto [op, answer] : constants)
    isChanged |= answer && foldToAnswer(op, *answer);
  for (auto [value, type] : types)
    isChanged |= sharpenByCast(value, type);
  return isChanged;
}

namespace {
struct SolveSizesPass final : nsa::impl::SolveSizesPassBase<SolveSizesPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    InferShapesPassOptions options{keepSignatures, maxSpecializations};
    if (failed(inferShapes(module, options)))
      return signalPassFailure();

    // A rank that one round finds lets more rules run in the next.
    constexpr unsigned kMaxRounds = 8;
    bool keepsArguments =
        keepSignatures || (module->getParentOp() && module.getName());
    unsigned round = 0;
    for (; round < kMaxRounds; ++round) {
      BackwardFacts found(module);
      found.run();
      if (round == 0 && failed(found.reportContradictions(/*reportsAll=*/true)))
        return signalPassFailure();
      if (found.provesCheck)
        module->setAttr(NSADialect::kSolvedAttrName,
                        UnitAttr::get(&getContext()));
      // Most else follows from the arguments, by inference alone.
      if (!found.sharpenArguments(keepsArguments) && !found.sharpenOthers())
        break;
      (void)inferShapes(module, options, /*reports=*/false);
    }
    if (round == 0)
      return;

    RedundantExpectations expectations(module);
    expectations.run();
    expectations.erase();
    module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa<arith::CmpIOp, arith::IndexCastOp, tensor::DimOp>(op) &&
          op->use_empty())
        op->erase();
    });
  }
};
} // namespace
