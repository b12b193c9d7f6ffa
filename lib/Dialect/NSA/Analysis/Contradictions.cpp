//===- Contradictions.cpp - Reporting facts that conflict -----------------===//

#include "Dialect/NSA/Analysis/Contradictions.h"

#include "Dialect/NSA/Analysis/Causes.h"
#include "Dialect/NSA/Analysis/Trace.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <set>

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// The most warnings, and the most errors, whose facts are traced. One trace
/// may cross the whole module.
static constexpr unsigned kMaxTraced = 50;

void inference::explainGuard(Diagnostic &warning, Operation *guard) {
  Diagnostic &note = warning.attachNote(guard->getLoc());
  if (isa<FunctionOpInterface>(guard))
    note << "this is only a warning, since the function may never be called";
  else
    note << "this is only a warning, since the op may never run under this '"
         << guard->getName() << "'";
}

static SmallVector<Origin> findOrigins(FlowGraph::Node node,
                                       ArrayRef<Fact> operands,
                                       const ShapeFault &fault) {
  if (node.kind == OpKind::Operator || !fault.origins.empty())
    return SmallVector<Origin>(ArrayRef(fault.origins));
  return findCauses(node.op, operands, [](const Transfer &outcome) {
    return outcome.fault.has_value();
  });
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
        for (const Origin &origin :
             findOrigins(node, instance->getOperandFacts(id), fault))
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
