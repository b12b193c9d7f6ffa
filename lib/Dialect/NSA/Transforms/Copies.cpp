//===- Copies.cpp - A function for each instance --------------------------===//

#include "Dialect/NSA/Transforms/Copies.h"

#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// The instances whose callers differ, for want of copies.
static DenseSet<const Instance *> findShared(ArrayRef<Instance *> instances) {
  DenseSet<const Instance *> shared;
  for (const Instance *caller : instances)
    for (NodeId call : caller->getGraph().getCalls())
      if (const Instance *callee = caller->getCallee(call))
        if (callee->getArguments() !=
            ArrayRef(caller->getPassedFacts(call, callee->getFunction())))
          shared.insert(callee);
  return shared;
}

/// A copy of `function`, named for its origin and the next free `number`.
static Operation *makeCopy(const Function &function, const SymbolTable &table,
                           unsigned &number) {
  StringAttr origin = function.getOrigin(), name;
  do
    name = StringAttr::get(origin.getContext(),
                           origin.getValue() + "_" + Twine(++number));
  while (table.lookup(name));
  Operation *copy = function.op->clone();
  SymbolTable::setSymbolName(copy, name);
  copy->setAttr(NSADialect::kOriginAttrName, origin);
  return copy;
}

Homes inference::copyFunctions(ArrayRef<Instance *> instances) {
  DenseSet<const Instance *> shared = findShared(instances);
  llvm::MapVector<const Function *, SmallVector<const Instance *, 1>> groups;
  for (const Instance *instance : instances) {
    auto &group = groups[&instance->getFunction()];
    group.insert(shared.contains(instance) ? group.begin() : group.end(),
                 instance);
  }

  Homes homes;
  SymbolTableCollection symbols;
  for (auto &[function, group] : groups) {
    Operation *last = homes[group.front()] = function->op;
    unsigned number = 0;
    for (const Instance *instance : llvm::drop_begin(group)) {
      SymbolTable &table = symbols.getSymbolTable(last->getParentOp());
      Operation *copy = makeCopy(*function, table, number);
      table.insert(copy, std::next(last->getIterator()));
      last = homes[instance] = copy;
    }
  }
  for (const Instance *instance : shared) {
    Operation *home = homes[instance];
    home->setAttr(NSADialect::kSharedAttrName,
                  UnitAttr::get(home->getContext()));
  }
  return homes;
}
