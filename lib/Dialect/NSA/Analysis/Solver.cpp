//===- Solver.cpp - The facts of a whole module ---------------------------===//

#include "Dialect/NSA/Analysis/Solver.h"

#include "Dialect/NSA/Shape/TypeMerging.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

using NodeState = Instance::NodeState;

//===----------------------------------------------------------------------===//
// Instance
//===----------------------------------------------------------------------===//

Instance::Instance(const Function &function) : function(function) { reset(); }

void Instance::reset() {
  facts = llvm::map_to_vector<0>(getGraph().getSlots(), [](const auto &slot) {
    return slot.isOpaque ? Fact{slot.declared} : Fact{};
  });
  states.assign(getGraph().getNodes().size(), NodeState::Sound);
  isFinal.resize(facts.size());
  isRevisitDue.resize(states.size());
  firstSources.clear();
  firstUnvisited = 0;
}

std::optional<NodeId> Instance::takeNode() {
  if (revisits.empty())
    return firstUnvisited < states.size() ? std::optional(firstUnvisited++)
                                          : std::nullopt;
  NodeId node = revisits.top();
  revisits.pop();
  isRevisitDue.reset(node);
  return node;
}

Facts Instance::getFacts(ArrayRef<SlotId> slots) const {
  Facts found;
  for (SlotId slot : slots)
    found.push_back(facts[slot]);
  return found;
}

Facts Instance::getPassedFacts(NodeId call, const Function &callee) const {
  auto op = cast<CallOpInterface>(getGraph().getNodes()[call].op);
  Facts passed;
  for (auto [index, value] : llvm::enumerate(op.getArgOperands())) {
    SlotId slot = getGraph().getSlot(value);
    Type declared = getGraph().getSlots()[slot].declared;
    Fact &fact = passed.emplace_back(facts[slot]);
    if (!isa<TensorType>(declared) || callee.isRoot)
      fact = {declared};
    else if (fact && states[call] == NodeState::Dead)
      fact = {addRank(declared, fact.type)};
    if (!callee.readsEntries[index])
      fact.constant = nullptr;
  }
  return passed;
}

//===----------------------------------------------------------------------===//
// Phases
//===----------------------------------------------------------------------===//

Solver::Solver(const Program &program, unsigned maxCopies) : program(program) {
  for (const Function &function : program.getFunctions()) {
    if (function.isRoot)
      roots.push_back(&addInstance(function));
    if (isa<ModuleOp>(function.op))
      continue;
    auto [family, isFirst] =
        copiesLeft.try_emplace(getFamily(function), maxCopies);
    if (!isFirst)
      --family->second;
  }
}

Solver::Family Solver::getFamily(const Function &function) {
  return {function.op->getParentOp(), function.getOrigin()};
}

Instance &Solver::addInstance(const Function &function) {
  Instance &instance = instances.emplace_back(function);
  if (isSolvingDeadCode)
    llvm::fill(instance.states, NodeState::Dead);
  instancesOf[&function].push_back(&instance);
  return instance;
}

void Solver::start(Instance &root) {
  for (SlotId slot = 0; slot < root.getArguments().size(); ++slot)
    join(root, slot, {root.getGraph().getSlots()[slot].declared});
  schedule(root);
}

void Solver::solve() {
  for (Instance *root : roots) {
    start(*root);
    run();
  }
  if (hasRunOutOfCopies)
    restartWithFixedCallees();
}

/// A call that has only passed through a shared instance has made it more
/// general than need be. Starting afresh finds what a second run would.
void Solver::restartWithFixedCallees() {
  hasFixedCallees = true;
  SmallVector<Instance *> live = getLiveInstances();
  for (Instance &instance : instances)
    instance.reset();
  for (Instance *instance : llvm::reverse(live))
    if (instance->function.isRoot)
      start(*instance);
    else
      schedule(*instance);
  run();
}

void Solver::beginDeadCode(Instance &instance) {
  instancesOf[&instance.function].push_back(&instance);
  for (auto [slot, fact] : llvm::enumerate(instance.facts))
    instance.isFinal[slot] = static_cast<bool>(fact);
  for (NodeId call : instance.getGraph().getCalls())
    if (const Function *callee =
            program.getCallee(instance.getGraph().getNodes()[call].op))
      if (llvm::is_contained(instance.getPassedFacts(call, *callee), Fact()))
        instance.states[call] = NodeState::Dead;
  for (auto [node, state] : llvm::enumerate(instance.states))
    if (state == NodeState::Faulty)
      revisit(instance, node);
}

void Solver::solveDeadCode() {
  isSolvingDeadCode = hasFixedCallees = true;
  SetVector<Instance *> live(llvm::from_range, getLiveInstances());
  for (Instance &instance : instances)
    if (!live.contains(&instance))
      instance.reset();
  instancesOf.clear();
  for (Instance *instance : live)
    beginDeadCode(*instance);
  run();

  // What is still empty comes of endless calls. Dead calls may add instances.
  for (size_t next = 0; next < live.size(); ++next) {
    Instance &instance = *live[next];
    const FlowGraph &graph = instance.getGraph();
    for (auto [slot, fact] : llvm::enumerate(instance.facts))
      if (!fact)
        join(instance, slot, {graph.getSlots()[slot].declared});
    run();
    for (NodeId call : graph.getCalls())
      if (Instance *callee = instance.getCallee(call))
        live.insert(callee);
  }
}

SmallVector<Instance *> Solver::getLiveInstances() const {
  SetVector<Instance *> live(llvm::from_range, roots);
  for (size_t next = 0; next < live.size(); ++next)
    for (NodeId call : live[next]->getGraph().getCalls())
      if (Instance *callee = live[next]->getCallee(call))
        live.insert(callee);
  return SmallVector<Instance *>(live.getArrayRef());
}

//===----------------------------------------------------------------------===//
// The worklist
//===----------------------------------------------------------------------===//

void Solver::run() {
  while (!stack.empty()) {
    Instance &instance = *stack.back();
    if (std::optional<NodeId> node = instance.takeNode()) {
      visit(instance, *node);
    } else {
      instance.isScheduled = false;
      stack.pop_back();
    }
  }
}

void Solver::schedule(Instance &instance) {
  if (!std::exchange(instance.isScheduled, true))
    stack.push_back(&instance);
}

void Solver::revisit(Instance &instance, NodeId node) {
  if (node >= instance.firstUnvisited || instance.isRevisitDue[node])
    return;
  instance.isRevisitDue.set(node);
  instance.revisits.push(node);
  schedule(instance);
}

/// Widens the fact in `slot` so that it admits `fact` too.
void Solver::join(Instance &instance, SlotId slot, const Fact &fact) {
  Fact &known = instance.facts[slot];
  if (!fact || fact == known || instance.isFinal[slot])
    return;
  Fact joined = fact;
  if (isSolvingDeadCode)
    joined = {
        addRank(instance.getGraph().getSlots()[slot].declared, fact.type)};
  if (known)
    joined = {getLeastSpecificType(known.type, joined.type),
              known.constant == joined.constant ? known.constant : nullptr};
  if (std::exchange(known, joined) == joined)
    return;

  instance.getGraph().forEachUser(
      slot, [&](NodeId user) { revisit(instance, user); });
  if (instance.getGraph().isReturnSlot(slot))
    for (auto [caller, call] : instance.callers)
      revisit(*caller, call);
}

void Solver::joinResults(Instance &instance, NodeId node,
                         ArrayRef<Fact> facts) {
  for (auto [slot, fact] :
       llvm::zip(instance.getGraph().getResultSlots(node), facts))
    join(instance, slot, fact);
}

//===----------------------------------------------------------------------===//
// Visits
//===----------------------------------------------------------------------===//

void Solver::visit(Instance &instance, NodeId node) {
  auto [op, kind] = instance.getGraph().getNodes()[node];
  if (kind == OpKind::Opaque)
    return;
  if (kind == OpKind::Forwarding)
    return visitForwarding(instance, op);
  if (kind == OpKind::Call)
    if (const Function *callee = program.getCallee(op))
      return visitCall(instance, node, *callee);
  visitRule(instance, node);
}

void Solver::visitForwarding(Instance &instance, Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<SlotId> target = instance.getGraph().getTarget(operand);
    SlotId source = instance.getGraph().getSlot(operand.get());
    Fact fact = instance.facts[source];
    if (!target || !fact)
      continue;
    // Casting a dead value to the live ones' sizes would do as well, but
    // upstream folds such casts into invalid ones.
    if (instance.isFinal[*target] && !instance.isFinal[source]) {
      Type type =
          getLeastSpecificType(instance.getJoinType(*target), fact.type);
      instance.widenedJoins[*target] = type;
    }
    instance.firstSources.try_emplace(*target, &operand);
    join(instance, *target, fact);
  }
}

void Solver::visitRule(Instance &instance, NodeId node) {
  auto [op, kind] = instance.getGraph().getNodes()[node];
  Facts operands = instance.getOperandFacts(node);
  if (llvm::is_contained(operands, Fact()))
    return;
  if (isSolvingDeadCode)
    return visitDeadRule(instance, node, operands);

  const Transfer &outcome =
      transfers.get(op, kind, operands, instance.function.chip);
  instance.states[node] = outcome.fault ? NodeState::Faulty : NodeState::Sound;
  joinResults(instance, node, outcome.results);
}

/// Results for an op that fails even on its operands' ranks. They never exist,
/// so where its rule fixes no rank, that of an operand is as true as any.
static Facts inventRanks(FlowGraph::Node node, ArrayRef<Fact> operands) {
  Transfer declared =
      transfer(node.op, node.kind, getDeclaredFacts(node.op->getOperandTypes()),
               std::nullopt);
  Facts results = declared.fault ? getDeclaredFacts(node.op->getResultTypes())
                                 : declared.results;
  for (Fact &result : results)
    for (const Fact &operand : operands)
      result.type = addRank(result.type, operand.type);
  return results;
}

void Solver::visitDeadRule(Instance &instance, NodeId node, Facts operands) {
  auto [op, kind] = instance.getGraph().getNodes()[node];
  for (auto [fact, declared] : llvm::zip_equal(operands, op->getOperandTypes()))
    fact = {addRank(declared, fact.type)};
  Transfer outcome = transfer(op, kind, operands, instance.function.chip);
  NodeState &state = instance.states[node];
  if (state != NodeState::Faulty)
    state = outcome.fault ? NodeState::Faulty : NodeState::Dead;
  joinResults(instance, node,
              outcome.fault ? inventRanks({op, kind}, operands)
                            : outcome.results);
}

Instance &Solver::chooseCallee(const Function &function,
                               ArrayRef<Fact> arguments, Instance *current) {
  if (current && hasFixedCallees)
    return *current;
  ArrayRef<Instance *> candidates = instancesOf[&function];
  if (candidates.empty())
    return addInstance(function);
  if (function.isRoot || function.op->hasAttr(NSADialect::kSharedAttrName))
    return *candidates.front();

  for (Instance *candidate : candidates)
    if (candidate->getArguments() == arguments)
      return *candidate;
  // As a loop's facts widen, its call takes its instance along.
  if (current && current->numCallers == 1)
    return *current;
  if (copiesLeft[getFamily(function)]-- > 0)
    return addInstance(function);
  hasRunOutOfCopies = true;
  return *candidates.back();
}

void Solver::visitCall(Instance &caller, NodeId call,
                       const Function &function) {
  Facts arguments = caller.getPassedFacts(call, function);
  if (llvm::is_contained(arguments, Fact()))
    return;

  Instance *previous = caller.getCallee(call);
  Instance &callee = chooseCallee(function, arguments, previous);
  if (&callee != previous) {
    if (previous)
      --previous->numCallers;
    ++callee.numCallers;
    callee.callers.push_back({&caller, call});
    caller.callees[call] = &callee;
    schedule(callee);
  }
  for (auto [slot, fact] : llvm::enumerate(arguments))
    join(callee, slot, fact);

  joinResults(caller, call, callee.getResults());
}
