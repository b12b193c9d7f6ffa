//===- Solver.h - The facts of a whole module -------------------*- C++ -*-===//
//
// A function is solved once for each set of facts that callers pass to it. All
// facts start empty and only grow more general, and a tensor's can do so once
// for each of its sizes, so the work is linear in the program's size. Nothing
// here recurses, and nothing changes the IR.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_SOLVER_H
#define LIB_DIALECT_NSA_ANALYSIS_SOLVER_H

#include "Dialect/NSA/Analysis/Program.h"

#include <queue>

namespace mlir::nsa::inference {

/// A function as some of its callers see it.
class Instance {
public:
  enum class NodeState : uint8_t {
    Sound,
    /// It fails on the facts so far, and its results wait for wider ones.
    Faulty,
    /// It is never reached, since a faulty op or an endless call comes first.
    Dead,
  };

  explicit Instance(const Function &function);

  const Function &getFunction() const { return function; }
  const FlowGraph &getGraph() const { return function.graph; }
  NodeState getState(NodeId node) const { return states[node]; }
  /// The instance that a call runs, or null.
  Instance *getCallee(NodeId call) const { return callees.lookup(call); }

  const Fact &getFact(SlotId slot) const { return facts[slot]; }
  const Fact &getFact(Value value) const {
    return facts[getGraph().getSlot(value)];
  }
  Facts getFacts(ArrayRef<SlotId> slots) const;
  Facts getOperandFacts(NodeId node) const {
    return getFacts(getGraph().getOperandSlots(node));
  }
  ArrayRef<Fact> getArguments() const {
    return ArrayRef(facts).take_front(getGraph().getNumArguments());
  }
  ArrayRef<Fact> getResults() const {
    return ArrayRef(facts).slice(getGraph().getReturnSlot(0),
                                 getGraph().getNumResults());
  }
  /// A type for all that arrives at a join, from dead code too.
  Type getJoinType(SlotId slot) const {
    return widenedJoins.contains(slot) ? widenedJoins.lookup(slot)
                                       : facts[slot].type;
  }
  /// What `call` tells `callee` about its arguments.
  Facts getPassedFacts(NodeId call, const Function &callee) const;
  /// The operand that reached a join first; null for an argument.
  OpOperand *getFirstSource(SlotId slot) const {
    return firstSources.lookup(slot);
  }

private:
  friend class Solver;

  /// Forgets every fact, but not which instances the calls run. No node is due
  /// until the instance is scheduled again.
  void reset();
  /// The earliest node that is due for a visit.
  std::optional<NodeId> takeNode();

  const Function &function;
  SmallVector<Fact, 0> facts;
  /// The slots that `Solver::solve` has filled.
  llvm::BitVector isFinal;
  llvm::SmallDenseMap<SlotId, Type> widenedJoins;
  SmallVector<NodeState, 0> states;
  llvm::SmallDenseMap<SlotId, OpOperand *> firstSources;

  llvm::SmallDenseMap<NodeId, Instance *> callees;
  /// Includes calls that have moved on, unlike `numCallers`.
  SmallVector<std::pair<Instance *, NodeId>, 1> callers;
  unsigned numCallers = 0;

  /// The nodes due for a visit are `revisits` and all from `firstUnvisited` on.
  NodeId firstUnvisited = 0;
  std::priority_queue<NodeId, std::vector<NodeId>, std::greater<>> revisits;
  llvm::BitVector isRevisitDue;
  bool isScheduled = false;
};

class Solver {
public:
  /// A function gets at most `maxCopies` instances beyond its first, less the
  /// copies that earlier runs have made.
  Solver(const Program &program, unsigned maxCopies);

  /// Finds the sharpest facts that hold whenever the program runs. Any node
  /// that is `Faulty` afterwards is sure to fail if it is reached.
  void solve();

  /// Gives ranks to the values that never exist, since their code must be
  /// lowered too. No other fact changes. Afterwards none is empty, and each
  /// call has its callee.
  void solveDeadCode();

  /// The roots' instances, and all that those call.
  SmallVector<Instance *> getLiveInstances() const;

private:
  /// The copies of one origin, in one symbol table.
  using Family = std::pair<Operation *, StringAttr>;
  static Family getFamily(const Function &function);

  Instance &addInstance(const Function &function);
  void start(Instance &root);
  void restartWithFixedCallees();
  void beginDeadCode(Instance &instance);
  void run();

  void visit(Instance &instance, NodeId node);
  void visitForwarding(Instance &instance, Operation *op);
  void visitCall(Instance &caller, NodeId call, const Function &function);
  void visitRule(Instance &instance, NodeId node);
  void visitDeadRule(Instance &instance, NodeId node, Facts operands);
  Instance &chooseCallee(const Function &function, ArrayRef<Fact> arguments,
                         Instance *current);

  void join(Instance &instance, SlotId slot, const Fact &fact);
  void joinResults(Instance &instance, NodeId node, ArrayRef<Fact> facts);
  void revisit(Instance &instance, NodeId node);
  void schedule(Instance &instance);

  const Program &program;
  TransferCache transfers;
  std::deque<Instance> instances;
  SmallVector<Instance *> roots;
  DenseMap<const Function *, SmallVector<Instance *, 1>> instancesOf;
  DenseMap<Family, int64_t> copiesLeft;
  /// Instances with nodes due. A callee lies above its caller and runs first.
  SmallVector<Instance *> stack;

  bool hasRunOutOfCopies = false;
  bool hasFixedCallees = false;
  bool isSolvingDeadCode = false;
};

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_SOLVER_H
