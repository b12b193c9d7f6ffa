//===- Program.cpp - A module's functions and their callers ---------------===//

#include "Dialect/NSA/Transforms/Inference/Program.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// Whether `argument` may reach an operator. If it cannot, callers that differ
/// only in its entries need no copies of the function.
static bool mayReachOperator(const FlowGraph &graph, SlotId argument) {
  SmallVector<SlotId> pending = {argument};
  while (!pending.empty()) {
    for (NodeId user : graph.getSlots()[pending.pop_back_val()].users) {
      auto [op, kind] = graph.getNodes()[user];
      if (kind == OpKind::Cast)
        pending.push_back(*graph.getSlot(op->getResult(0)));
      else if (kind == OpKind::Operator || kind == OpKind::Call ||
               kind == OpKind::Forwarding)
        return true;
    }
  }
  return false;
}

Function::Function(Operation *op)
    : op(op), graph(op), chip(getTargetChip(op)),
      isEntry(isa<ModuleOp>(op) || !cast<SymbolOpInterface>(op).isPrivate()),
      isRoot(isEntry) {
  for (SlotId argument = 0; argument < graph.getNumArguments(); ++argument)
    readsEntries.push_back(!isRoot && mayReachOperator(graph, argument));
}

StringAttr Function::getOrigin() const {
  auto origin = op->getAttrOfType<StringAttr>(NSADialect::kOriginAttrName);
  return origin ? origin : SymbolTable::getSymbolName(op);
}

Program::Program(ModuleOp module, bool keepSignatures) {
  // The pass may not touch callers outside the module that it runs on.
  keepSignatures |= module->getParentOp() && module.getName();

  SmallVector<Operation *> declarations;
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!hasOwnGraph(op))
      return;
    if (op->getRegion(0).empty())
      return declarations.push_back(op);
    Function &function = functions.emplace_back(op);
    function.keepsResultTypes = function.isEntry && keepSignatures;
    functionsByOp[op] = &function;
    // A function that holds another is not copied.
    if (Function *outer =
            functionsByOp.lookup(op->getParentOfType<FunctionOpInterface>()))
      outer->isRoot = true;
  });

  SymbolTableCollection symbols;
  for (Operation *op : declarations)
    addSymbolUses(op, symbols);
  for (Function &function : functions) {
    addSymbolUses(function.op, symbols);
    for (const FlowGraph::Node &node : function.graph.getNodes())
      addSymbolUses(node.op, symbols);
  }
  addUnreachedRoots();
}

static void collectSymbols(Attribute attr,
                           SmallVectorImpl<SymbolRefAttr> &names) {
  if (auto name = dyn_cast<SymbolRefAttr>(attr))
    return names.push_back(name);
  attr.walkImmediateSubElements(
      [&](Attribute part) { collectSymbols(part, names); }, [](Type) {});
}

/// The symbols that the attributes of `op` name. Unlike `getAttrDictionary`, it
/// leaves no new attribute in the context for each op.
static SmallVector<SymbolRefAttr> getNamedSymbols(Operation *op) {
  SmallVector<SymbolRefAttr> names;
  NamedAttrList inherent;
  if (op->getPropertiesStorage() && !isa<ShapeRuleOpInterface>(op))
    op->getName().populateInherentAttrs(op, inherent);
  for (NamedAttribute attr : inherent)
    collectSymbols(attr.getValue(), names);
  for (NamedAttribute attr : op->getRawDictionaryAttrs())
    collectSymbols(attr.getValue(), names);
  return names;
}

/// Whether `op` calls `name` and has exactly the types of `function`.
static bool isPlainCall(Operation *op, SymbolRefAttr name,
                        FunctionOpInterface function) {
  auto call = dyn_cast<CallOpInterface>(op);
  return call && classify(op) == OpKind::Call && isa<FlatSymbolRefAttr>(name) &&
         dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) == name &&
         call.getArgOperands().getTypes() == function.getArgumentTypes() &&
         op->getResultTypes() == function.getResultTypes();
}

void Program::addSymbolUses(Operation *user, SymbolTableCollection &symbols) {
  for (SymbolRefAttr name : getNamedSymbols(user)) {
    Operation *table = user->getParentWithTrait<OpTrait::SymbolTable>();
    Function *function = functionsByOp.lookup(
        symbols.lookupSymbolIn(table ? table : user, name));
    if (!function || isa<ModuleOp>(function->op))
      continue;
    if (isPlainCall(user, name, cast<FunctionOpInterface>(function->op)) &&
        callees.try_emplace(user, function).second)
      continue;
    // Any other use may depend on the function's type.
    function->isRoot = function->keepsResultTypes = true;
  }
}

void Program::addUnreachedRoots() {
  DenseSet<Function *> called;
  called.insert_range(llvm::make_second_range(callees));
  SetVector<Function *> reached;
  for (Function &function : functions) {
    function.isRoot |= !called.contains(&function);
    if (function.isRoot)
      reached.insert(&function);
  }
  for (size_t next = 0; next < reached.size(); ++next) {
    const FlowGraph &graph = reached[next]->graph;
    for (NodeId call : graph.getCalls())
      if (Function *callee = callees.lookup(graph.getNodes()[call].op))
        reached.insert(callee);
  }
  // What is left is only called from cycles that nothing enters.
  for (Function &function : functions)
    function.isRoot |= !reached.contains(&function);
}
