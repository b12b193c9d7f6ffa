//===- Program.cpp - A module's functions and their callers ---------------===//

#include "Dialect/NSA/Analysis/Program.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// Whether `argument` may reach an operator. If it cannot, callers that differ
/// only in its entries need no copies of the function.
static bool mayReachOperator(const FlowGraph &graph, SlotId argument) {
  SmallVector<SlotId> pending = {argument};
  bool reaches = false;
  while (!pending.empty() && !reaches)
    graph.forEachUser(pending.pop_back_val(), [&](NodeId user) {
      OpKind kind = graph.getNodes()[user].kind;
      if (kind == OpKind::Cast)
        pending.push_back(graph.getResultSlots(user).front());
      reaches |= kind == OpKind::Operator || kind == OpKind::Call ||
                 kind == OpKind::Forwarding;
    });
  return reaches;
}

Function::Function(Operation *op)
    : op(op), graph(op), chip(getTargetChip(op)),
      isEntry(isa<ModuleOp>(op) || !cast<SymbolOpInterface>(op).isPrivate()),
      // A function that holds another cannot be copied alone.
      isRoot(isEntry || !graph.getNested().empty()) {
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

  SmallVector<Operation *> pending = {module};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (op->getRegion(0).empty())
      continue;
    Function &function = functions.emplace_back(op);
    function.keepsResultTypes = function.isEntry && keepSignatures;
    functionsByOp[op] = &function;
    llvm::append_range(pending, llvm::reverse(function.graph.getNested()));
  }

  SymbolTableCollection symbols;
  for (Function &function : functions)
    for (auto [user, name] : function.graph.getSymbolUses())
      addSymbolUse(user, name, symbols);
  addUnreachedRoots();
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

void Program::addSymbolUse(Operation *user, SymbolRefAttr name,
                           SymbolTableCollection &symbols) {
  Operation *table = user->getParentWithTrait<OpTrait::SymbolTable>();
  Function *function =
      functionsByOp.lookup(symbols.lookupSymbolIn(table, name));
  if (!function || isa<ModuleOp>(function->op))
    return;
  if (isPlainCall(user, name, cast<FunctionOpInterface>(function->op)) &&
      callees.try_emplace(user, function).second)
    return;
  // Any other use may depend on the function's type.
  function->isRoot = function->keepsResultTypes = true;
}

void Program::addUnreachedRoots() {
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
