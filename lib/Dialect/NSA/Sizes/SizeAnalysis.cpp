//===- SizeAnalysis.cpp - A formula for each size of a module -------------===//

#include "Dialect/NSA/Sizes/SizeAnalysis.h"

#include "Dialect/NSA/Shape/Declaration.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "Support/Elements.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;
using inference::Function;

/// Following every call can take exponential time, so the ops visited in that
/// way are limited by the size of the module.
static constexpr int64_t kVisitsPerOp = 8, kSpareVisits = 200000;
static constexpr size_t kMaxCallDepth = 32;
static constexpr int64_t kMaxScalarCallee = 64;

bool sizes::renamesOperand(Operation *op) {
  return isa<tensor::CastOp, shard::ShardOp, WithRowsOp>(op);
}

SizeAnalysis::SizeAnalysis(ModuleOp module, Overflow overflow)
    : program(module, /*keepSignatures=*/false), overflow(overflow),
      budget(kSpareVisits) {
  size_t numSlots = 0;
  for (const Function &function : program.getFunctions()) {
    budget += kVisitsPerOp * function.graph.getNodes().size();
    numSlots += function.graph.getSlots().size();
  }
  terms.reserve(numSlots);
}

SizeAnalysis::Guarded::Guarded(SizeAnalysis &analysis, Operation *guard)
    : analysis(analysis), scope(analysis.facts),
      numReasons(analysis.reasons.size()),
      outerGuard(std::exchange(analysis.guard, guard)) {}

SizeAnalysis::Guarded::~Guarded() {
  analysis.reasons.truncate(numReasons);
  analysis.guard = outerGuard;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

ValueTerms SizeAnalysis::createUnknown(Type type) {
  auto create = [&](int64_t low, int64_t high) {
    return pool.create(Atom::Unknown, Interval::between(low, high));
  };
  if (type.isSignlessInteger(1))
    return {pool.isNatural(create(-1, 0))};
  if (type.isSignlessInteger(32))
    return {create(INT32_MIN, INT32_MAX)};
  if (bearsOnSizes(type))
    return {create(INT64_MIN, INT64_MAX)};
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return {};
  bool needsIdentity =
      !tensor.hasRank() || bearsOnSizes(tensor.getElementType());
  ValueTerms unknown = {needsIdentity ? pool.create(Atom::Unknown, {})
                                      : pool.get(0)};
  unknown.push_back(tensor.hasRank() ? pool.get(tensor.getRank())
                                     : create(0, INT64_MAX));
  if (tensor.hasRank())
    for (int64_t size : tensor.getShape())
      unknown.push_back(ShapedType::isStatic(size) ? pool.get(size)
                                                   : create(0, INT64_MAX));
  return unknown;
}

/// A light term stays as it is, so that a trail can find the facts behind it.
/// One that stays heavy is given up, so that no formula grows with a program.
Term SizeAnalysis::keepLight(Term term, bool isCondition) {
  constexpr unsigned kLight = 4, kHeavy = 48;
  if (term->weight <= kLight)
    return term;
  term = facts.glance(term);
  if (term->weight <= kHeavy)
    return term;
  Term unknown = pool.create(
      Atom::Unknown,
      facts.getRange(term).intersect(Interval::between(INT64_MIN, INT64_MAX)));
  return isCondition ? pool.atMost(pool.get(1), unknown) : unknown;
}

/// Gives `value` the terms that are not null in `known`, as far as its type has
/// them, and new ones for the rest.
void SizeAnalysis::bind(Value value, ValueTerms known) {
  auto tensor = dyn_cast<TensorType>(value.getType());
  if (tensor && tensor.hasRank() && !known.empty()) {
    ValueTerms ranked = {known.getIdentity(), pool.get(tensor.getRank())};
    for (auto [dim, size] : llvm::enumerate(tensor.getShape()))
      ranked.push_back(ShapedType::isStatic(size) ? pool.get(size)
                                                  : known.getSize(pool, dim));
    if (!bearsOnSizes(tensor.getElementType()))
      ranked.front() = pool.get(0);
    known = std::move(ranked);
  } else if (tensor && !known.empty() && known.front() &&
             known.front()->isConstant()) {
    known.front() = nullptr;
  }
  if (known.empty() || llvm::is_contained(known, nullptr)) {
    ValueTerms unknown = createUnknown(value.getType());
    known.resize(unknown.size());
    for (auto [term, fresh] : llvm::zip_equal(known, unknown))
      term = term ? term : fresh;
  }

  unsigned first = tensor ? ValueTerms::kFirstSize : 0;
  for (auto [dim, term] : llvm::enumerate(llvm::drop_begin(known, first))) {
    term = keepLight(term, value.getType().isInteger(1));
    if (term->dependsOnData)
      for (const Atom *leaf : collectLeaves(term))
        origins.insert(
            {leaf,
             {value, tensor ? std::optional<unsigned>(dim) : std::nullopt}});
  }
  terms[value] = std::move(known);
}

void SizeAnalysis::bindArguments(FunctionOpInterface function,
                                 bool isOnlyEntered) {
  for (BlockArgument argument : function.getArguments()) {
    ValueTerms known = createUnknown(argument.getType());
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    for (int64_t dim = 0; type && dim < type.getRank(); ++dim) {
      if (!type.isDynamicDim(dim))
        continue;
      // What comes from outside lies in memory, unless another size may be 0.
      SmallVector<int64_t> others(type.getShape());
      others[dim] = getElementBytes(type.getElementType());
      uint64_t bytes = isOnlyEntered && type.getNumDynamicDims() == 1
                           ? std::max<uint64_t>(countElements(others), 1)
                           : 1;
      Interval range = Interval::between(0, INT64_MAX / bytes);
      if (overflow == Overflow::Ignored)
        range.high.reset();
      Term size = pool.create(Atom::Argument, range);
      known[ValueTerms::kFirstSize + dim] = size;
      origins[size->getAtom()] = {argument, dim};
    }
    bind(argument, std::move(known));
  }
  if (!declaresSizes(function))
    return;
  SizeDeclaration declaration = *SizeDeclaration::read(function);
  for (auto [name, place] : declaration.getNames()) {
    unsigned argument = declaration.getEntries()[place.entry].operand;
    if (const Atom *atom = getTerms(function.getArgument(argument))
                               .getSize(pool, place.dim)
                               ->getAtom()) {
      named.insert(atom);
      userNames[atom] = name;
    }
  }
}

//===----------------------------------------------------------------------===//
// Requirements
//===----------------------------------------------------------------------===//

bool SizeAnalysis::learn(Term condition, Operation *op) {
  Term simple = facts.glance(condition);
  if (simple->is(1))
    return true;
  if (!facts.note(simple))
    return false;
  reasons.push_back({condition, op, calls});
  return true;
}

/// Takes the requirements in order. Tells whether they have become facts.
bool SizeAnalysis::takeRequirements(Operation *op,
                                    const SymbolicEvaluator &evaluator) {
  sawRule(op, evaluator);
  bool learns = isChecked(op, &evaluator);
  for (const Requirement &requirement : evaluator.getRequirements()) {
    if (requirement.rulesOutOverflow && overflow == Overflow::Ignored)
      continue;
    Term simple = facts.simplify(requirement.condition);
    sawRequirement(op, requirement, /*isProven=*/simple->is(1));
    if (!simple->is(1) && learns &&
        (simple->is(0) || !learn(requirement.condition, op))) {
      addContradiction(op, requirement);
      learns = false;
    }
  }
  return learns;
}

SizeAnalysis::Results SizeAnalysis::visitRule(Operation *op) {
  UpstreamRule rule = findCheckedRule(op);
  if (!rule)
    rule = findTosaRule(op);
  if (!rule)
    return {};
  auto operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value value) { return getTerms(value); });
  SymbolicEvaluator evaluator(pool, op->getOperands(), operands, chip);
  runUpstreamRule(evaluator, op, rule);
  // Inference has reported it, and the op keeps its check.
  if (evaluator.getFault())
    return {};
  bool isValid = takeRequirements(op, evaluator);

  Results results;
  for (const RuleResult &result : evaluator.getResults()) {
    ValueTerms &known = results.emplace_back();
    if (!result.shape)
      continue;
    known = {nullptr, pool.get(result.shape->size())};
    for (const Size &size : *result.shape) {
      known.push_back(evaluator.getTerm(size));
      if (isValid && known.back()->dependsOnData)
        learn(pool.isNatural(known.back()), op);
    }
    if (isValid && result.rowBound && known.getSizes().front()->dependsOnData) {
      Term most = pool.floorDiv(evaluator.getTerm(result.rowBound->dividend),
                                pool.get(result.rowBound->divisor));
      learn(pool.atMost(known.getSizes().front(), most), op);
    }
  }
  return results;
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

void SizeAnalysis::skipRegions(Operation *op) {
  for (Region &region : op->getRegions())
    region.walk<WalkOrder::PreOrder>([&](Operation *inner) {
      if (const Function *callee = program.getCallee(inner))
        unfollowed.insert(callee);
      return isa<FunctionOpInterface>(inner) ? WalkResult::skip()
                                             : WalkResult::advance();
    });
}

SizeAnalysis::Results SizeAnalysis::visitCall(CallOpInterface call,
                                              const Function &callee) {
  int64_t cost = callee.graph.getNodes().size();
  // A long function of scalars alone is unlikely to give a size.
  bool isWorthIt =
      cost <= kMaxScalarCallee ||
      llvm::any_of(call->getOperandTypes(), llvm::IsaPred<TensorType>) ||
      llvm::any_of(call->getResultTypes(), llvm::IsaPred<TensorType>);
  if (!isWorthIt || cost > budget || stack.size() > kMaxCallDepth ||
      llvm::is_contained(stack, &callee)) {
    unfollowed.insert(&callee);
    return {};
  }
  budget -= cost;
  for (auto [argument, operand] : llvm::zip_equal(
           callee.op->getRegion(0).getArguments(), call.getArgOperands()))
    bind(argument, getTerms(operand));
  llvm::SaveAndRestore<const CallChain *> inCall(
      calls, &chains.emplace_back(CallChain{call, calls}));
  return visitFunction(callee);
}

SizeAnalysis::Results SizeAnalysis::visitOp(Operation *op) {
  if (isa<cf::AssertOp, CheckOp>(op)) {
    // A program may mean its own assertion to fail.
    if (isChecked(op, nullptr))
      learn(getTerm(op->getOperand(0)), op);
    return {};
  }
  if (const Function *callee = program.getCallee(op))
    return visitCall(cast<CallOpInterface>(op), *callee);

  Results results = visitRule(op);
  if (renamesOperand(op))
    return {getTerms(op->getOperand(0))};
  if (isa<RegionBranchOpInterface>(op) &&
      !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    results = visitRegions(op);
  else if (!isa<FunctionOpInterface>(op))
    skipRegions(op);
  if (!results.empty())
    return results;

  if (auto choice = dyn_cast<SelectLikeOpInterface>(op);
      choice && choice.getCondition().getType().isSignlessInteger(1)) {
    ValueTerms ifTrue = getTerms(choice.getTrueValue());
    ValueTerms ifFalse = getTerms(choice.getFalseValue());
    return {select(getTerm(choice.getCondition()), ifTrue, ifFalse,
                   op->getResult(0))};
  }
  if (Term scalar = evaluateScalar(op))
    return {{scalar}};
  auto style = dyn_cast<DestinationStyleOpInterface>(op);
  bool isTied = style && style.getNumDpsInits() == op->getNumResults();
  if (!isTied && !op->hasTrait<OpTrait::SameOperandsAndResultShape>())
    return {};
  for (OpResult result : op->getResults()) {
    Value model =
        isTied ? style.getTiedOpOperand(result)->get() : op->getOperand(0);
    ValueTerms &known = results.emplace_back();
    if (isa<RankedTensorType>(model.getType()) &&
        isa<RankedTensorType>(result.getType()))
      (known = getTerms(model)).front() = nullptr;
  }
  return results;
}

void SizeAnalysis::visitBlock(Block &block) {
  constexpr size_t kMaxListed = 64;
  for (Operation &op : block) {
    Results results = visitOp(&op);
    results.resize(op.getNumResults());
    for (auto [result, known] : llvm::zip_equal(op.getResults(), results))
      bind(result, std::move(known));
    // Such a list is how a reshape gets its sizes.
    if (auto list = dyn_cast<tensor::FromElementsOp>(op);
        list && list.getType().getRank() == 1 &&
        list.getNumOperands() <= kMaxListed &&
        bearsOnSizes(list.getType().getElementType())) {
      Term identity = getTerms(list).getIdentity();
      for (auto [place, element] : llvm::enumerate(list.getElements()))
        learn(pool.equal(pool.apply(Atom::Entry, {identity, pool.get(place)}),
                         getTerm(element)),
              list);
    }
    leaveOp(&op);
  }
  leaveBlock(block);
}

SizeAnalysis::Results SizeAnalysis::visitFunction(const Function &function) {
  auto op = cast<FunctionOpInterface>(function.op);
  llvm::SaveAndRestore onChip(chip, function.chip);
  if (declaresSizes(op)) {
    auto arguments = llvm::map_to_vector(
        op.getArguments(), [&](Value value) { return getTerms(value); });
    SymbolicEvaluator evaluator(pool, op.getArguments(), arguments, chip);
    SizeDeclaration::read(op)->apply(evaluator);
    takeRequirements(op, evaluator);
  }
  stack.push_back(&function);
  Results results = visitRegions(op);
  stack.pop_back();
  return results;
}

void SizeAnalysis::analyze(const Function &function) {
  auto op = dyn_cast<FunctionOpInterface>(function.op);
  if (!op || !mayHaveSSADominance(op.getFunctionBody()))
    return skipRegions(function.op);
  bool isOnlyEntered = function.isEntry && !unfollowed.contains(&function);
  Guarded entered(*this, isOnlyEntered ? nullptr : op.getOperation());
  bindArguments(op, isOnlyEntered);
  Results results = visitFunction(function);
  leaveRoot(op, results);
}

void SizeAnalysis::run() {
  for (const Function &function : program.getFunctions())
    if (function.isRoot)
      analyze(function);
  for (size_t next = 0; next != unfollowed.size();)
    analyze(*unfollowed[next++]);
}
