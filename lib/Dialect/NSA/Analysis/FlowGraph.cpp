//===- FlowGraph.cpp - How values flow through one function ---------------===//

#include "Dialect/NSA/Analysis/FlowGraph.h"

#include "Dialect/NSA/Analysis/Edges.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

static bool hasOwnGraph(Operation *op) {
  return op->getNumRegions() != 0 && isa<ModuleOp, FunctionOpInterface>(op) &&
         op->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

class FlowGraph::Builder {
public:
  explicit Builder(FlowGraph &graph) : graph(graph) {}

  void build(Operation *root) {
    if (auto function = dyn_cast<FunctionOpInterface>(root))
      addSignature(function);
    reserve(root);
    addBlocks(root);
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op == root)
        return WalkResult::advance();
      addSymbolUses(op);
      if (hasOwnGraph(op)) {
        graph.nested.push_back(op);
        return WalkResult::skip();
      }
      addNode(op);
      return WalkResult::advance();
    });
    for (auto [node, port, value] : earlyUses)
      connect(node, port, graph.getSlot(value));
  }

private:
  /// Growing the tables would take longer than counting.
  void reserve(Operation *root) {
    size_t numOps = 0, numOperands = 0, numValues = 0;
    for (Block &block : root->getRegion(0)) {
      numValues += block.getNumArguments();
      for (Operation &op : block) {
        ++numOps;
        numOperands += op.getNumOperands();
        numValues += op.getNumResults();
      }
    }
    graph.nodes.reserve(numOps);
    graph.slots.reserve(graph.slots.size() + numValues);
    graph.uses.reserve(numOperands + 1);
    graph.ports.reserve(numOperands + numValues);
    graph.portBounds.reserve(2 * numOps + 1);
    graph.valueSlots.reserve(numValues);
  }

  SlotId addSlot(Type declared, bool isOpaque) {
    Slot &slot = graph.slots.emplace_back();
    slot.declared = declared;
    slot.isOpaque = isOpaque;
    return graph.slots.size() - 1;
  }

  bool hasSlot(Value value) const { return graph.valueSlots.contains(value); }

  /// Puts `value` into `slot`, unless it has one, and returns its slot.
  SlotId place(Value value, SlotId slot) {
    return graph.valueSlots.try_emplace(value, slot).first->second;
  }

  /// Adds one slot for `values`, which receive `sources`.
  SlotId addJoin(Type type, ValueRange values, ArrayRef<OpOperand *> sources) {
    auto hasType = [&](Value value) { return value.getType() == type; };
    bool isFollowed = isa<TensorType>(type) && !sources.empty() &&
                      llvm::all_of(values, hasType) &&
                      llvm::all_of(sources, [&](OpOperand *source) {
                        return hasType(source->get());
                      });
    SlotId slot = addSlot(type, !isFollowed);
    if (!isFollowed)
      return slot;
    graph.slots[slot].isJoin = true;
    for (Value value : values)
      place(value, slot);
    for (OpOperand *source : sources) {
      graph.targets[source] = slot;
      forwarders.insert(source->getOwner());
    }
    return slot;
  }

  void addSignature(FunctionOpInterface function) {
    graph.numArguments = function.getNumArguments();
    graph.numResults = function.getNumResults();
    for (Value argument :
         function.getArguments().take_front(graph.numArguments)) {
      bool isTensor = isa<TensorType>(argument.getType());
      SlotId slot = addSlot(argument.getType(), !isTensor);
      graph.slots[slot].isJoin = isTensor;
      place(argument, slot);
    }

    SmallVector<Operation *> returns = getReturns(function);
    for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
      SmallVector<OpOperand *> sources;
      for (Operation *exit : returns)
        sources.push_back(&exit->getOpOperand(index));
      addJoin(type, {}, sources);
    }
  }

  void addRegionEdges(RegionBranchOpInterface op) {
    RegionBranchSuccessorMapping edges = getRegionEdges(op);
    llvm::EquivalenceClasses<Value> tied;
    for (auto &[operand, inputs] : edges)
      for (Value input : inputs)
        tied.unionSets(inputs.front(), input);
    DenseMap<Value, SmallVector<OpOperand *>> sources;
    for (auto &[operand, inputs] : edges)
      sources[tied.getLeaderValue(inputs.front())].push_back(operand);

    // In the order of the IR, since that of a map differs between copies.
    SmallVector<Value> inputs(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(inputs, region.getArguments());
    for (Value input : inputs) {
      if (!isa<TensorType>(input.getType()) || !tied.contains(input) ||
          hasSlot(input))
        continue;
      forwarders.insert(op);
      addJoin(input.getType(), llvm::to_vector(tied.members(input)),
              sources[tied.getLeaderValue(input)]);
    }
  }

  void addBlocks(Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (!hasSlot(argument))
            place(argument, addJoin(argument.getType(), argument,
                                    getBranchOperands(argument)));
  }

  void addSelect(SelectLikeOpInterface op) {
    Value result = op->getResult(0);
    if (isa<ShapedType>(op.getCondition().getType()) ||
        !isa<TensorType>(result.getType()))
      return;
    SmallVector<OpOperand *> choices;
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get() != op.getCondition())
        choices.push_back(&operand);
    addJoin(result.getType(), result, choices);
  }

  void addNode(Operation *op) {
    OpKind kind = classify(op);
    if (op->getNumRegions() != 0) {
      if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
        addRegionEdges(branch);
      addBlocks(op);
    } else if (kind != OpKind::Operator && isa<SelectLikeOpInterface>(op)) {
      addSelect(cast<SelectLikeOpInterface>(op));
    }
    if (forwarders.contains(op))
      kind = OpKind::Forwarding;

    NodeId node = graph.nodes.size();
    graph.nodes.push_back({op, kind});
    if (kind == OpKind::Call)
      graph.calls.push_back(node);
    addOperands(node, op);
    addResults(op, kind);
  }

  void connect(NodeId user, size_t port, SlotId slot) {
    graph.ports[port] = slot;
    if (Slot &used = graph.slots[slot]; !used.isOpaque)
      graph.uses.push_back(
          {user, std::exchange(used.lastUse, graph.uses.size())});
  }

  void addOperands(NodeId node, Operation *op) {
    for (Value operand : op->getOperands()) {
      size_t port = graph.ports.size();
      graph.ports.emplace_back();
      auto found = graph.valueSlots.find(operand);
      if (found == graph.valueSlots.end())
        earlyUses.emplace_back(node, port, operand);
      else
        connect(node, port, found->second);
    }
    graph.portBounds.push_back(graph.ports.size());
  }

  void addResults(Operation *op, OpKind kind) {
    bool givesTensors = kind != OpKind::Opaque && kind != OpKind::Forwarding;
    bool givesSizes = kind == OpKind::Constant || kind == OpKind::Upstream ||
                      kind == OpKind::IndexArithmetic;
    for (unsigned index : llvm::seq(op->getNumResults())) {
      Value result = op->getResult(index);
      Type type = result.getType();
      bool isFollowed =
          isa<TensorType>(type) ? givesTensors : givesSizes && type.isIndex();
      graph.ports.push_back(place(result, graph.slots.size()));
      if (graph.ports.back() == graph.slots.size())
        addSlot(type, !isFollowed);
    }
    graph.portBounds.push_back(graph.ports.size());
  }

  void addSymbolUses(Operation *user, Attribute attr) {
    if (auto name = dyn_cast<SymbolRefAttr>(attr))
      return graph.symbolUses.push_back({user, name});
    attr.walkImmediateSubElements(
        [&](Attribute part) { addSymbolUses(user, part); }, [](Type) {});
  }

  /// Avoids `getAttrDictionary`, which interns a dictionary for each op.
  void addSymbolUses(Operation *op) {
    NamedAttrList inherent;
    if (op->getPropertiesStorage() &&
        !isa_and_present<NSADialect>(op->getDialect()))
      op->getName().populateInherentAttrs(op, inherent);
    for (NamedAttribute attr : inherent)
      addSymbolUses(op, attr.getValue());
    for (NamedAttribute attr : op->getRawDictionaryAttrs())
      addSymbolUses(op, attr.getValue());
  }

  FlowGraph &graph;
  DenseSet<Operation *> forwarders;
  /// Operands that stand before their definitions, with their nodes and ports.
  SmallVector<std::tuple<NodeId, size_t, Value>> earlyUses;
};

FlowGraph::FlowGraph(Operation *root) { Builder(*this).build(root); }

std::optional<SlotId> FlowGraph::getTarget(OpOperand &operand) const {
  auto found = targets.find(&operand);
  return found == targets.end() ? std::nullopt : std::optional(found->second);
}
