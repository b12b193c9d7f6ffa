//===- Contradictions.cpp - Reporting facts that conflict -----------------===//

#include "Dialect/NSA/Transforms/Inference/Contradictions.h"

#include "Dialect/NSA/Transforms/Inference/Trace.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <set>

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// The most warnings, and the most errors, whose facts are traced. One trace
/// may cross the whole module.
static constexpr unsigned kMaxTraced = 50;

static void explainGuard(Diagnostic &warning, Operation *guard) {
  Diagnostic &note = warning.attachNote(guard->getLoc());
  if (isa<FunctionOpInterface>(guard))
    note << "this is only a warning, since the function may never be called";
  else
    note << "this is only a warning, since the op may never run under this '"
         << guard->getName() << "'";
}

LogicalResult inference::reportContradictions(const Solver &solver) {
  SmallVector<Instance *> instances = solver.getLiveInstances();
  std::optional<Reachability> reachability;
  std::set<std::tuple<Operation *, std::string, bool>> reported;
  unsigned numErrors = 0, numWarnings = 0;

  for (const Instance *instance : instances) {
    for (auto [id, node] : llvm::enumerate(instance->getGraph().getNodes())) {
      if (instance->getState(id) != Instance::NodeState::Faulty)
        continue;
      if (!reachability)
        reachability.emplace(instances);
      Operation *op = node.op;
      Operation *guard = reachability->findGuard(*instance, op);
      ShapeFault fault = *transfer(op, node.kind, instance->getOperandFacts(id),
                                   instance->getFunction().chip)
                              .fault;
      if (!reported.emplace(op, fault.message, !guard).second)
        continue;

      InFlightDiagnostic report =
          guard ? emitWarning(op->getLoc()) : emitError(op->getLoc());
      report << "'" << op->getName() << "' op " << fault.message;
      Diagnostic &diagnostic = *report.getUnderlyingDiagnostic();
      DenseSet<std::pair<Value, int>> traced;
      if (++(guard ? numWarnings : numErrors) <= kMaxTraced)
        for (const Origin &origin : fault.origins)
          if (Value value = op->getOperand(origin.operand);
              traced.insert({value, origin.dim}).second)
            attachTrace(diagnostic, *reachability, *instance, value,
                        origin.dim);
      if (guard)
        explainGuard(diagnostic, guard);
    }
  }
  return success(numErrors == 0);
}
