//===- Solver.cpp - The facts of a whole module ---------------------------===//

#include "Dialect/NSA/Transforms/Inference/Solver.h"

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
  return llvm::map_to_vector<4>(slots,
                                [&](SlotId slot) { return facts[slot]; });
}

Facts Instance::getPassedFacts(NodeId call, const Function &callee) const {
  auto op = cast<CallOpInterface>(getGraph().getNodes()[call].op);
  Facts passed;
  for (auto [index, value] : llvm::enumerate(op.getArgOperands())) {
    Fact &fact = passed.emplace_back(getFact(value));
    if (!isa<TensorType>(value.getType()) || callee.isRoot ||
        (!fact && states[call] == NodeState::Dead))
      fact = {value.getType()};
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

void Solver::solveDeadCode() {
  isSolvingDeadCode = true;
  for (Instance &instance : instances)
    for (auto [node, state] : llvm::enumerate(instance.states))
      if (state == NodeState::Faulty)
        revisit(instance, node);
  run();

  // Calls that no value reaches. They may add instances, and so more of them.
  SetVector<Instance *> live(llvm::from_range, roots);
  for (size_t next = 0; next < live.size(); ++next) {
    Instance &caller = *live[next];
    for (NodeId call : caller.getGraph().getCalls()) {
      const Function *callee =
          program.getCallee(caller.getGraph().getNodes()[call].op);
      if (!callee)
        continue;
      if (llvm::is_contained(caller.getPassedFacts(call, *callee), Fact())) {
        caller.states[call] = NodeState::Dead;
        revisit(caller, call);
        run();
      }
      live.insert(caller.getCallee(call));
    }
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
  if (!fact || fact == known)
    return;
  Fact joined = fact;
  if (known)
    joined = {getLeastSpecificType(known.type, fact.type),
              known.constant == fact.constant ? fact.constant : nullptr};
  if (std::exchange(known, joined) == joined)
    return;

  for (NodeId user : instance.getGraph().getSlots()[slot].users)
    revisit(instance, user);
  if (instance.getGraph().isReturnSlot(slot))
    for (auto [caller, call] : instance.callers)
      revisit(*caller, call);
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
    Fact fact = instance.getFact(operand.get());
    if (!target || !fact)
      continue;
    instance.firstSources.try_emplace(*target, &operand);
    join(instance, *target, fact);
  }
}

/// What a dead op says when it sees only its operands' ranks. A result without
/// a rank stays empty, so that it costs no live value its own.
static Facts transferRanks(FlowGraph::Node node, Facts operands,
                           std::optional<Chip> chip) {
  for (auto [fact, declared] :
       llvm::zip_equal(operands, node.op->getOperandTypes()))
    fact = {addRank(declared, fact.type)};
  Transfer outcome = transfer(node.op, node.kind, operands, chip);
  if (outcome.fault)
    outcome.results = getDeclaredFacts(node.op->getResultTypes());
  for (Fact &result : outcome.results)
    if (isa<UnrankedTensorType>(result.type))
      result = {};
  return outcome.results;
}

void Solver::visitRule(Instance &instance, NodeId id) {
  FlowGraph::Node node = instance.getGraph().getNodes()[id];
  Facts operands = instance.getOperandFacts(id);
  if (llvm::is_contained(operands, Fact()))
    return;

  std::optional<Chip> chip = instance.function.chip;
  const Transfer &outcome = transfers.get(node.op, node.kind, operands, chip);
  NodeState &state = instance.states[id];
  if (!isSolvingDeadCode)
    state = outcome.fault ? NodeState::Faulty : NodeState::Sound;
  else if (outcome.fault || state == NodeState::Faulty)
    state = NodeState::Dead;

  Facts results = state == NodeState::Dead ? transferRanks(node, operands, chip)
                                           : outcome.results;
  for (auto [slot, fact] :
       llvm::zip(instance.getGraph().getResultSlots(id), results))
    join(instance, slot, fact);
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

  if (caller.states[call] == NodeState::Dead)
    return;
  for (auto [index, slot] :
       llvm::enumerate(caller.getGraph().getResultSlots(call)))
    join(caller, slot, callee.facts[function.graph.getReturnSlot(index)]);
}
