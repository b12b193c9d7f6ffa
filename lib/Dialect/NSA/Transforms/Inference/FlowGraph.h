//===- FlowGraph.h - How values flow through one function -------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_FLOWGRAPH_H
#define LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_FLOWGRAPH_H

#include "Dialect/NSA/Transforms/Inference/Transfer.h"

namespace mlir::nsa::inference {

using NodeId = unsigned;
using SlotId = unsigned;

/// Whether `op` has a graph of its own: it is a function or a module.
bool hasOwnGraph(Operation *op);

/// The ops of a function, or those of a module outside its functions, with a
/// slot for each fact to be found. Ids depend on structure alone, so a copy of
/// a function has the ids of the original.
class FlowGraph {
public:
  struct Node {
    Operation *op;
    OpKind kind;
  };

  /// The place of one fact. Values that must have one type, such as a loop's
  /// carried value and its result, share a slot.
  struct Slot {
    Type declared;
    /// Whether values arrive by a way that inference cannot follow.
    bool isOpaque = false;
    /// Whether values arrive from forwarded operands or from callers.
    bool isJoin = false;
    SmallVector<NodeId, 2> users = {};
  };

  explicit FlowGraph(Operation *root);

  /// In program order, an op before the ops that it holds.
  ArrayRef<Node> getNodes() const { return nodes; }
  ArrayRef<NodeId> getCalls() const { return calls; }

  /// The function's arguments come first, then its results.
  ArrayRef<Slot> getSlots() const { return slots; }
  unsigned getNumArguments() const { return numArguments; }
  unsigned getNumResults() const { return numResults; }
  SlotId getResultSlot(unsigned index) const { return numArguments + index; }
  bool isResultSlot(SlotId slot) const {
    return slot >= numArguments && slot < numArguments + numResults;
  }

  /// Every tensor has a slot, and so has an index that may be a size.
  std::optional<SlotId> getSlot(Value value) const;
  /// The slot that `operand` is forwarded to.
  std::optional<SlotId> getTarget(OpOperand &operand) const;

private:
  class Builder;

  SmallVector<Node, 0> nodes;
  SmallVector<NodeId> calls;
  SmallVector<Slot, 0> slots;
  DenseMap<Value, SlotId> valueSlots;
  DenseMap<OpOperand *, SlotId> targets;
  unsigned numArguments = 0;
  unsigned numResults = 0;
};

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_FLOWGRAPH_H
