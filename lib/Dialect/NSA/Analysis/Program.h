//===- Program.h - A module's functions and their callers -------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_PROGRAM_H
#define LIB_DIALECT_NSA_ANALYSIS_PROGRAM_H

#include "Dialect/NSA/Analysis/FlowGraph.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/BitVector.h"

#include <deque>

namespace mlir::nsa::inference {

/// A function with a body. The ops of a module outside its functions count as
/// one too, with no arguments and no results.
struct Function {
  explicit Function(Operation *op);

  /// The name that it shares with its specialised copies.
  StringAttr getOrigin() const;

  Operation *op;
  FlowGraph graph;
  std::optional<Chip> chip;
  /// The arguments whose entries a shape may depend on.
  llvm::BitVector readsEntries;
  /// Whether a user of the module can call it.
  bool isEntry;
  /// Whether inference starts here, from the declared arguments.
  bool isRoot;
  bool keepsResultTypes = false;
};

class Program {
public:
  /// With `keepSignatures`, entries keep their result types.
  Program(ModuleOp module, bool keepSignatures);

  const std::deque<Function> &getFunctions() const { return functions; }
  /// The function that `call` runs, or null if inference cannot follow it.
  const Function *getCallee(Operation *call) const {
    return callees.lookup(call);
  }
  /// Whether some call that inference follows runs `function`.
  bool isCalled(Operation *function) const {
    return called.contains(functionsByOp.lookup(function));
  }

private:
  void addSymbolUse(Operation *user, SymbolRefAttr name,
                    SymbolTableCollection &symbols);
  void addUnreachedRoots();

  std::deque<Function> functions;
  DenseMap<Operation *, Function *> functionsByOp;
  DenseMap<Operation *, Function *> callees;
  DenseSet<Function *> called;
};

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_PROGRAM_H
