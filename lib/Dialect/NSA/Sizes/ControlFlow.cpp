//===- ControlFlow.cpp - Formulas through branches and loops --------------===//
//
// A block is first visited as if its arguments kept the terms that they come in
// with. If another term comes back, that one is marked as varying for good, and
// the outermost op is visited again: a nest of loops is then not visited once
// for each of its levels.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Analysis/Edges.h"
#include "Dialect/NSA/Sizes/SizeAnalysis.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Support/SaveAndRestore.h"

#include <map>

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

static bool isSize(Type type, unsigned place) {
  return isa<TensorType>(type) && place >= ValueTerms::kFirstSize;
}

/// One visit of the blocks of an op.
class SizeAnalysis::Flow {
public:
  /// What has arrived for one term of a block argument or a result.
  struct Join {
    /// What all arrivals equal so far, or null.
    Term common = nullptr;
    /// Each, simplified by the facts of the place that it came from.
    SmallVector<Term, 2> arrivals;
    /// Bounds on them all that depend on no data, or null.
    Term low = nullptr, high = nullptr;
  };
  using Joins = SmallVector<Join, 0>;

  Flow(SizeAnalysis &analysis, Operation *op);

  void visitBlocks();
  Results getResults();

  void arrive(Joins &joins, ValueTerms arrival, Type type);
  /// Gives values that receive the same arrivals the same terms.
  SmallVector<ValueTerms> settle(ArrayRef<Joins> joins, TypeRange types,
                                 Term condition);

private:
  void forward(Operation *from);
  void confirm(BlockArgument argument, const ValueTerms &arrival);
  Term getEntryCondition(Block &block);
  void visitGuarded(Block &block);

  SizeAnalysis &analysis;
  TermPool &pool;
  FactSet &facts;
  Operation *op;
  RegionBranchSuccessorMapping edges;
  DenseSet<Operation *> returns;
  DenseMap<Value, Joins> joins;
  SmallVector<Joins> returned;
  DenseSet<Block *> entered;
};

SizeAnalysis::Flow::Flow(SizeAnalysis &analysis, Operation *op)
    : analysis(analysis), pool(analysis.pool), facts(analysis.facts), op(op) {
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
    edges = inference::getRegionEdges(branch);
  } else if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    returns.insert_range(inference::getReturns(function));
    returned.resize(function.getNumResults());
  }
}

void SizeAnalysis::Flow::arrive(Joins &joins, ValueTerms arrival, Type type) {
  if (isa<UnrankedTensorType>(type))
    arrival.truncate(ValueTerms::kFirstSize);
  joins.resize(arrival.size());
  for (auto [place, join, term] : llvm::enumerate(joins, arrival)) {
    bool isFirst = join.arrivals.empty();
    Term simple = facts.glance(term);
    if (isFirst)
      join.common = term->dependsOnData ? simple : term;
    else if (join.common && facts.glance(join.common) != simple)
      join.common = nullptr;
    join.arrivals.push_back(simple);
    if (!isSize(type, place))
      continue;
    Term low = facts.findBound(simple, FactSet::Side::Lower);
    Term high = facts.findBound(simple, FactSet::Side::Upper);
    auto merge = [&](Term &all, Term own, Atom::Kind kind) {
      constexpr unsigned kHeavy = 16;
      all = isFirst ? own : all && own ? pool.apply(kind, {all, own}) : nullptr;
      all = all && all->weight <= kHeavy ? all : nullptr;
    };
    merge(join.low, low, Atom::Min);
    merge(join.high, high, Atom::Max);
  }
}

SmallVector<ValueTerms> SizeAnalysis::Flow::settle(ArrayRef<Joins> joins,
                                                   TypeRange types,
                                                   Term condition) {
  // A condition has another form than a number that is 0 or 1.
  std::map<std::pair<bool, SmallVector<Term, 2>>, Term> shared;
  SmallVector<ValueTerms> settled;
  for (auto [valueJoins, type] : llvm::zip_equal(joins, types)) {
    ValueTerms &known = settled.emplace_back();
    for (auto [place, join] : llvm::enumerate(valueJoins)) {
      ArrayRef<Term> arrivals = join.arrivals;
      Term term = join.common;
      if (!term && llvm::all_equal(arrivals))
        term = arrivals.front();
      bool isNumber = !isa<TensorType>(type) || isSize(type, place);
      if (!term && isNumber && condition && arrivals.size() == 2) {
        if (type.isInteger(1))
          term = pool.either({pool.both(condition, arrivals[0]),
                              pool.both(pool.negate(condition), arrivals[1])});
        else
          term = pool.select(condition, arrivals[0], arrivals[1]);
        // A report could not say what the other branch's data would have been.
        term = term->dependsOnData && isSize(type, place) ? nullptr : term;
      }
      if (!term) {
        Term &same = shared[{type.isInteger(1), join.arrivals}];
        if (!same || !isNumber)
          same = analysis.createUnknown(type)[place];
        term = same;
      }
      // The facts behind the bounds have been forgotten.
      if (isSize(type, place) && term->dependsOnData) {
        facts.note(pool.isNatural(term));
        if (join.low)
          facts.note(pool.atMost(join.low, term));
        if (join.high)
          facts.note(pool.atMost(term, join.high));
      }
      known.push_back(term);
    }
  }
  return settled;
}

/// Checks what comes back to a block that has been visited.
void SizeAnalysis::Flow::confirm(BlockArgument argument,
                                 const ValueTerms &arrival) {
  ValueTerms assumed = analysis.getTerms(argument);
  for (auto [place, term] : llvm::enumerate(assumed))
    if (analysis.attempt->isHopeful &&
        !analysis.varying.contains({argument, place}) &&
        term != arrival[place] &&
        facts.glance(term) != facts.glance(arrival[place])) {
      analysis.varying.insert({argument, place});
      analysis.attempt->holds = false;
    }
}

void SizeAnalysis::Flow::forward(Operation *from) {
  auto send = [&](Value source, Value target) {
    // What a branch makes itself, or changes the type of, is not followed.
    ValueTerms arrival = source && source.getType() == target.getType()
                             ? analysis.getTerms(source)
                             : analysis.createUnknown(target.getType());
    auto argument = dyn_cast<BlockArgument>(target);
    if (argument && entered.contains(argument.getOwner()))
      confirm(argument, arrival);
    else
      arrive(joins[target], arrival, target.getType());
  };
  for (OpOperand &operand : from->getOpOperands()) {
    if (returns.contains(from))
      arrive(returned[operand.getOperandNumber()],
             analysis.getTerms(operand.get()), operand.get().getType());
    // A loop whose trips are known lists an edge twice.
    for (Value target :
         SetVector<Value>(llvm::from_range, edges.lookup(&operand)))
      send(operand.get(), target);
  }
  if (from == op)
    return;
  auto branch = dyn_cast<BranchOpInterface>(from);
  for (auto [number, successor] : llvm::enumerate(from->getSuccessors())) {
    for (BlockArgument argument : successor->getArguments()) {
      Value source;
      if (branch)
        source = branch.getSuccessorOperands(number)[argument.getArgNumber()];
      send(source, argument);
    }
  }
}

Term SizeAnalysis::Flow::getEntryCondition(Block &block) {
  auto choose = [&](Value condition, bool isTaken) {
    Term term = analysis.getTerm(condition);
    return isTaken ? term : pool.negate(term);
  };
  if (Block *only = block.getSinglePredecessor())
    if (auto branch = dyn_cast<cf::CondBranchOp>(only->back()))
      return choose(branch.getCondition(), branch.getTrueDest() == &block);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return choose(branch.getCondition(), branch.thenBlock() == &block);
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || loop.getUnsignedCmp() ||
      !loop.getInductionVar().getType().isIndex() ||
      !facts.glance(pool.less(pool.get(0), analysis.getTerm(loop.getStep())))
           ->is(1))
    return pool.get(1);
  Term position = analysis.getTerm(loop.getInductionVar());
  Term hasBegun = pool.atMost(analysis.getTerm(loop.getLowerBound()), position);
  return pool.both(hasBegun,
                   pool.less(position, analysis.getTerm(loop.getUpperBound())));
}

void SizeAnalysis::Flow::visitGuarded(Block &block) {
  Block *only = block.getSinglePredecessor();
  Guarded guarded(analysis, only ? &only->back() : op);
  entered.insert(&block);
  SmallVector<Joins> arrived;
  for (BlockArgument argument : block.getArguments()) {
    arrived.push_back(analysis.attempt->isHopeful ? joins.lookup(argument)
                                                  : Joins());
    for (auto [place, join] : llvm::enumerate(arrived.back()))
      if (analysis.varying.contains({argument, place}))
        join = {analysis.createUnknown(argument.getType()) [place], {}};
  }
  for (auto [argument, known] : llvm::zip_equal(
           block.getArguments(),
           settle(arrived, block.getArgumentTypes(), /*condition=*/nullptr)))
    analysis.bind(argument, known);

  // A block that never runs is passed over, unless later ones use its values.
  if (!analysis.learn(getEntryCondition(block), analysis.guard) &&
      block.getParent()->hasOneBlock())
    return;
  analysis.visitBlock(block);
  if (!block.empty())
    forward(&block.back());
}

void SizeAnalysis::Flow::visitBlocks() {
  forward(op);
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    for (Block *block : llvm::ReversePostOrderTraversal(&region.front())) {
      if (block->isEntryBlock() && isa<FunctionOpInterface>(op))
        forward(&block->back());
      else
        visitGuarded(*block);
    }
  }
}

SizeAnalysis::Results SizeAnalysis::Flow::getResults() {
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return Results(
        ArrayRef(settle(returned, function.getResultTypes(), nullptr)));
  if (edges.empty())
    return {};
  auto branch = dyn_cast<scf::IfOp>(op);
  auto arrived = llvm::map_to_vector(
      op->getResults(), [&](Value result) { return joins.lookup(result); });
  return Results(ArrayRef(
      settle(arrived, op->getResultTypes(),
             branch ? analysis.getTerm(branch.getCondition()) : nullptr)));
}

SizeAnalysis::Results SizeAnalysis::visitRegions(Operation *op) {
  constexpr unsigned kMaxAttempts = 4;
  if (isa<FunctionOpInterface>(op)) {
    Block &entry = op->getRegion(0).front();
    visitBlock(entry);
    if (entry.empty())
      return {};
  }
  size_t numContradictions = contradictions.size();
  for (unsigned number = 0;; ++number) {
    Attempt own{/*isHopeful=*/number < kMaxAttempts};
    llvm::SaveAndRestore outermost(attempt, attempt ? attempt : &own);
    Flow flow(*this, op);
    flow.visitBlocks();
    if (own.holds)
      return flow.getResults();
    contradictions.truncate(numContradictions);
  }
}

ValueTerms SizeAnalysis::select(Term condition, const ValueTerms &ifTrue,
                                const ValueTerms &ifFalse, Value result) {
  Flow flow(*this, result.getDefiningOp());
  Flow::Joins joins;
  for (const ValueTerms &arrival : {ifTrue, ifFalse})
    flow.arrive(joins, arrival, result.getType());
  return flow.settle(joins, result.getType(), condition).front();
}
