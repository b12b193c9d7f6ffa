//===- FlowGraph.h - How values flow through one function -------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_FLOWGRAPH_H
#define LIB_DIALECT_NSA_ANALYSIS_FLOWGRAPH_H

#include "Dialect/NSA/Analysis/ByAddress.h"
#include "Dialect/NSA/Analysis/Transfer.h"

namespace mlir::nsa::inference {

using NodeId = unsigned;
using SlotId = unsigned;

/// The ops of a function, or those of a module outside its functions, with a
/// slot for the fact of each value. Ids depend on structure alone, so a copy of
/// a function has the ids of the original.
class FlowGraph {
public:
  struct Node {
    Operation *op;
    OpKind kind;
  };

  struct SymbolUse {
    Operation *user;
    SymbolRefAttr name;
  };

  /// The place of one fact. Values that must have one type, such as a loop's
  /// carried value and its result, share a slot.
  struct Slot {
    Type declared;
    /// Whether values arrive by a way that inference cannot follow.
    bool isOpaque = false;
    /// Whether values arrive from forwarded operands or from callers.
    bool isJoin = false;
    /// The start of its list in `uses`.
    unsigned lastUse = 0;
  };

  explicit FlowGraph(Operation *root);

  /// In program order, an op before the ops that it holds.
  ArrayRef<Node> getNodes() const { return nodes; }
  ArrayRef<NodeId> getCalls() const { return calls; }
  /// The functions and modules directly inside the root.
  ArrayRef<Operation *> getNested() const { return nested; }
  /// Those of the nodes, and of the nested ops themselves.
  ArrayRef<SymbolUse> getSymbolUses() const { return symbolUses; }

  /// The function's arguments come first, then its results.
  ArrayRef<Slot> getSlots() const { return slots; }
  unsigned getNumArguments() const { return numArguments; }
  unsigned getNumResults() const { return numResults; }
  SlotId getReturnSlot(unsigned index) const { return numArguments + index; }
  bool isReturnSlot(SlotId slot) const {
    return slot >= numArguments && slot < numArguments + numResults;
  }

  SlotId getSlot(Value value) const { return valueSlots.at(value); }
  ArrayRef<SlotId> getOperandSlots(NodeId node) const {
    return getPorts(size_t{2} * node);
  }
  ArrayRef<SlotId> getResultSlots(NodeId node) const {
    return getPorts(size_t{2} * node + 1);
  }
  /// Visits the nodes that read `slot`; none if it is opaque.
  template <typename Visitor>
  void forEachUser(SlotId slot, Visitor visit) const {
    for (unsigned use = slots[slot].lastUse; use != 0; use = uses[use].previous)
      visit(uses[use].user);
  }
  /// The slot that `operand` is forwarded to.
  std::optional<SlotId> getTarget(OpOperand &operand) const;

private:
  class Builder;

  /// A link in the list of one slot's users. The first ends every list.
  struct Use {
    NodeId user;
    unsigned previous;
  };

  ArrayRef<SlotId> getPorts(size_t group) const {
    return {ports.begin() + portBounds[group],
            ports.begin() + portBounds[group + 1]};
  }

  SmallVector<Node, 0> nodes;
  SmallVector<NodeId> calls;
  SmallVector<Operation *, 0> nested;
  SmallVector<SymbolUse, 0> symbolUses;
  SmallVector<Slot, 0> slots;
  SmallVector<Use, 0> uses = {Use{0, 0}};
  /// The slots of each node's operands and then of its results, end to end.
  /// Reading them in order is much faster than looking each value up.
  SmallVector<SlotId, 0> ports;
  SmallVector<unsigned, 0> portBounds = {0};
  DenseMap<Value, SlotId, ByAddress> valueSlots;
  DenseMap<OpOperand *, SlotId> targets;
  unsigned numArguments = 0;
  unsigned numResults = 0;
};

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_FLOWGRAPH_H
