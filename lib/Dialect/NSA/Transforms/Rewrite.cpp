//===- Rewrite.cpp - Writing facts into the IR ----------------------------===//
//
// Each op first takes the sharpest result types that it can, and says which
// operand types it wants. Casts then bridge what is left, in either direction.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Transforms/Rewrite.h"

#include "Dialect/NSA/Analysis/TypeTrial.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "Dialect/NSA/Transforms/Copies.h"
#include "Dialect/NSA/Utils/Expansions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

using NodeState = Instance::NodeState;

/// The type that the values of a join get, or a place in the signature.
static Type getJoinType(const Instance &instance, SlotId slot) {
  const FlowGraph &graph = instance.getGraph();
  bool isKept =
      graph.isReturnSlot(slot) && instance.getFunction().keepsResultTypes;
  return isKept ? graph.getSlots()[slot].declared : instance.getJoinType(slot);
}

static SmallVector<Type> getJoinTypes(const Instance &instance, SlotId first,
                                      unsigned count) {
  return llvm::map_to_vector(llvm::seq(first, first + count), [&](SlotId slot) {
    return getJoinType(instance, slot);
  });
}

static SmallVector<Type> getArgumentTypes(const Instance &instance) {
  return getJoinTypes(instance, 0, instance.getGraph().getNumArguments());
}

static SmallVector<Type> getResultTypes(const Instance &instance) {
  const FlowGraph &graph = instance.getGraph();
  return getJoinTypes(instance, graph.getReturnSlot(0), graph.getNumResults());
}

static void setTypes(ValueRange values, TypeRange types) {
  for (auto [value, type] : llvm::zip_equal(values, types))
    value.setType(type);
}

namespace {
/// Rewrites one function to the facts of one instance.
class FunctionRewriter {
public:
  /// `graph` is that of the instance's home, which may be a copy.
  FunctionRewriter(const Instance &instance, const FlowGraph &graph,
                   const Homes &homes)
      : instance(instance), graph(graph), homes(homes),
        builder(instance.getFunction().op->getContext()),
        isSettled(graph.getSlots().size()) {}

  void run() {
    retypeSignature();
    for (NodeId node = 0; node < graph.getNodes().size(); ++node) {
      retype(node);
      if (graph.getNodes()[node].kind != OpKind::Cast)
        for (SlotId slot : graph.getResultSlots(node))
          isSettled.set(slot);
    }
    for (const Request &request : requests)
      request.operand->set(satisfy(request));
    for (tensor::CastOp cast : llvm::reverse(idleCasts))
      if (cast.use_empty())
        cast.erase();
    for (auto [expansion, old] : sharpenedExpansions)
      inlineStaticSizes(expansion, old.getShape());
  }

private:
  /// What an operand is to become, once all values have their types.
  struct Request {
    OpOperand *operand;
    /// Null for the operand of a cast, where any type will do.
    Type type;
    /// If not null, a constant to use in the operand's place.
    TypedAttr constant = nullptr;
  };

  Operation *getOp(NodeId node) const { return graph.getNodes()[node].op; }

  SmallVector<Type> getDeclaredOperandTypes(NodeId node) const {
    return llvm::map_to_vector(graph.getOperandSlots(node), [&](SlotId slot) {
      return graph.getSlots()[slot].declared;
    });
  }

  //===--------------------------------------------------------------------===//
  // Choosing types
  //===--------------------------------------------------------------------===//

  /// Asks for `type` at `operand`, whose value is in `slot`.
  void request(OpOperand &operand, SlotId slot, Type type) {
    if (!(isSettled[slot] && operand.get().getType() == type) &&
        isa<TensorType>(type))
      requests.push_back({&operand, type});
  }

  void request(NodeId node, ArrayRef<Type> types) {
    for (auto [operand, slot, type] : llvm::zip_equal(
             getOp(node)->getOpOperands(), graph.getOperandSlots(node), types))
      request(operand, slot, type);
  }

  void retypeJoins(ValueRange values) {
    for (Value value : values)
      if (SlotId slot = graph.getSlot(value); graph.getSlots()[slot].isJoin)
        value.setType(getJoinType(instance, slot));
  }

  void retypeBlocks(Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        retypeJoins(block.getArguments());
  }

  void retypeSignature() {
    Operation *home = homes.lookup(&instance);
    retypeBlocks(home);
    isSettled.set(0, graph.getNumArguments());
    auto function = dyn_cast<FunctionOpInterface>(home);
    if (!function)
      return;
    SmallVector<Type> arguments = getArgumentTypes(instance);
    SmallVector<Type> results = getResultTypes(instance);
    if (function.getArgumentTypes() != ArrayRef(arguments) ||
        function.getResultTypes() != ArrayRef(results))
      function.setType(function.cloneTypeWith(arguments, results));
  }

  void retype(NodeId node) {
    auto [op, kind] = graph.getNodes()[node];
    retypeBlocks(op);
    if (kind == OpKind::Forwarding)
      return retypeForwarding(node);
    if (kind == OpKind::Call)
      if (const Instance *callee = instance.getCallee(node))
        return retypeCall(node, *callee);

    if (kind == OpKind::Opaque || kind == OpKind::Call)
      return request(node, getDeclaredOperandTypes(node));

    NodeState state = instance.getState(node);
    if (state == NodeState::Sound && kind == OpKind::Operator)
      return retypeOperator(node);
    Facts operands = instance.getOperandFacts(node);
    Facts results = instance.getFacts(graph.getResultSlots(node));
    if (state != NodeState::Faulty && kind == OpKind::Cast)
      return retypeCast(node, operands[0].type, results[0].type);

    // A faulty operator keeps its operand types, and so its run-time check.
    SmallVector<Type> wanted = getDeclaredOperandTypes(node);
    for (auto [type, fact] : llvm::zip_equal(wanted, operands))
      if (kind == OpKind::SameShape)
        type = addShape(type, results.front().type);
      else if (state == NodeState::Sound)
        type = fact.type;
      else if (state == NodeState::Dead)
        type = addRank(type, fact.type);
    // The inputs may tell more about a result than its destination does.
    auto style = dyn_cast<DestinationStyleOpInterface>(op);
    if (style && state == NodeState::Sound && kind == OpKind::Upstream)
      for (auto [init, result] : llvm::zip(style.getDpsInitsMutable(), results))
        wanted[init.getOperandNumber()] = result.type;
    retypeIfValid(node, wanted, getTypes(results));
  }

  void retypeForwarding(NodeId node) {
    Operation *op = getOp(node);
    retypeJoins(op->getResults());
    SmallVector<Type> wanted = getDeclaredOperandTypes(node);
    for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), wanted))
      if (std::optional<SlotId> target = graph.getTarget(operand))
        type = getJoinType(instance, *target);
    request(node, wanted);
  }

  void retypeCall(NodeId node, const Instance &callee) {
    auto call = cast<CallOpInterface>(getOp(node));
    call.setCalleeFromCallable(SymbolRefAttr::get(homes.lookup(&callee)));
    setTypes(call->getResults(), getResultTypes(callee));
    SmallVector<Type> wanted = getDeclaredOperandTypes(node);
    if (OperandRange passed = call.getArgOperands(); !passed.empty())
      llvm::copy(getArgumentTypes(callee),
                 &wanted[passed.getBeginOperandIndex()]);
    request(node, wanted);
  }

  void retypeOperator(NodeId node) {
    Operation *op = getOp(node);
    for (auto [index, slot] : llvm::enumerate(graph.getResultSlots(node)))
      op->getResult(index).setType(instance.getFact(slot).type);
    for (auto [operand, slot] :
         llvm::zip_equal(op->getOpOperands(), graph.getOperandSlots(node))) {
      const Fact &fact = instance.getFact(slot);
      // With the constant in sight, the lowering need not check what is proven.
      auto constant = dyn_cast_if_present<TypedAttr>(fact.constant);
      if (constant && constant.getType() == fact.type)
        requests.push_back({&operand, fact.type, constant});
      else
        request(operand, slot, fact.type);
    }
  }

  void retypeCast(NodeId node, Type source, Type result) {
    auto op = cast<tensor::CastOp>(getOp(node));
    // Dead code knows no sizes but the declared ones.
    bool isDead = instance.getState(node) == NodeState::Dead;
    requests.push_back({&op.getSourceMutable(), nullptr});
    if (source != (isDead ? getMostSpecificType(source, result) : result))
      return op.getResult().setType(cast<TensorType>(result));
    // Where dominance does not hold, casts may form a cycle.
    if (Value origin = skipIdleCasts(op.getSource()); origin != op) {
      idleCasts.push_back(op);
      idleSources[op] = origin;
    }
  }

  /// Lets the op's verifier decide what it can take.
  void retypeIfValid(NodeId node, ArrayRef<Type> operands,
                     ArrayRef<Type> results) {
    Operation *op = getOp(node);
    SmallVector<Type> oldOperands = getDeclaredOperandTypes(node);
    SmallVector<Type> oldResults(op->getResultTypes());
    if (llvm::is_contained(operands, Type()))
      return request(node, oldOperands);
    if (results != ArrayRef(oldResults) &&
        TypeTrial(op, operands, results).verifies()) {
      setTypes(op->getResults(), results);
      if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op))
        sharpenedExpansions.push_back(
            {expansion, cast<TensorType>(oldResults[0])});
      return request(node, operands);
    }
    bool takesSharper = operands != ArrayRef(oldOperands) &&
                        TypeTrial(op, operands, oldResults).verifies();
    request(node, takesSharper ? operands : oldOperands);
  }

  //===--------------------------------------------------------------------===//
  // Bridging types
  //===--------------------------------------------------------------------===//

  Value skipIdleCasts(Value value) const {
    while (Value source = idleSources.lookup(value))
      value = source;
    return value;
  }

  /// `value` as a `type` that is known to hold, with one cast for all users.
  Value getSharedCast(Value value, Type type) {
    if (value.getType() == type)
      return value;
    Value &cast = sharedCasts[{value, type}];
    if (!cast) {
      builder.setInsertionPointAfterValue(value);
      cast = tensor::CastOp::create(builder, value.getLoc(), type, value);
    }
    return cast;
  }

  Value getSharedConstant(Value value, TypedAttr entries) {
    if (matchPattern(value, m_Constant()))
      return value;
    Value &constant = sharedConstants[value];
    if (!constant) {
      builder.setInsertionPointAfterValue(value);
      constant = arith::ConstantOp::create(builder, value.getLoc(), entries);
    }
    return constant;
  }

  Value satisfy(const Request &request) {
    auto [operand, type, constant] = request;
    Value value = operand->get(), source = skipIdleCasts(value);
    if (constant)
      return getSharedConstant(source, constant);
    if (!type) {
      // In dead code, the source may conflict with what the cast claims.
      Type claimed = operand->getOwner()->getResult(0).getType();
      if (getMostSpecificType(source.getType(), claimed))
        return source;
      if (getMostSpecificType(value.getType(), claimed))
        return value;
      return getSharedCast(source,
                           getLeastSpecificType(source.getType(), claimed));
    }
    if (source.getType() == type)
      return source;
    if (value.getType() == type)
      return value;

    Type known = getMostSpecificType(
        source.getType(), instance.getFact(graph.getSlot(source)).type);
    Type merged = getMostSpecificType(known, type);
    if (merged == known)
      return getSharedCast(source, type);
    // The type holds only where this user runs; in dead code, not even there.
    if (!merged)
      source = getSharedCast(source, getLeastSpecificType(known, type));
    builder.setInsertionPoint(operand->getOwner());
    return tensor::CastOp::create(builder, operand->getOwner()->getLoc(), type,
                                  source);
  }

  const Instance &instance;
  const FlowGraph &graph;
  const Homes &homes;
  OpBuilder builder;

  /// The slots whose values are sure to stay, with the types they have now.
  llvm::BitVector isSettled;
  SmallVector<Request, 0> requests;
  /// Casts that tell nothing new. One stays only for users that want its type.
  SmallVector<tensor::CastOp> idleCasts;
  DenseMap<Value, Value> idleSources;
  /// Each with the type that it had.
  SmallVector<std::pair<tensor::ExpandShapeOp, TensorType>> sharpenedExpansions;
  DenseMap<std::pair<Value, Type>, Value> sharedCasts;
  DenseMap<Value, Value> sharedConstants;
};
} // namespace

void inference::rewrite(const Solver &solver) {
  SmallVector<Instance *> instances = solver.getLiveInstances();
  Homes homes = copyFunctions(instances);
  for (const Instance *instance : instances) {
    Operation *home = homes.lookup(instance);
    if (home == instance->getFunction().op)
      FunctionRewriter(*instance, instance->getGraph(), homes).run();
    else
      FunctionRewriter(*instance, FlowGraph(home), homes).run();
  }
}
