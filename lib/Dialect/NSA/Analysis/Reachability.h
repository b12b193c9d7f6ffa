//===- Reachability.h - Which ops are sure to run ---------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_REACHABILITY_H
#define LIB_DIALECT_NSA_ANALYSIS_REACHABILITY_H

#include "Dialect/NSA/Analysis/Solver.h"
#include "mlir/IR/Dominance.h"

namespace mlir::nsa::inference {

struct CallSite {
  Operation *getOp() const { return caller->getGraph().getNodes()[node].op; }

  const Instance *caller = nullptr;
  NodeId node = 0;
};

/// Knows how each instance is reached, by a way that is sure if there is one.
class Reachability {
public:
  explicit Reachability(ArrayRef<Instance *> instances);

  /// A call that runs `instance`; none for a root.
  CallSite getCall(const Instance &instance) const {
    return ways.lookup(&instance).call;
  }

  /// An op that may keep `op` from running, or null if it is sure to run.
  Operation *findGuard(const Instance &instance, Operation *op);

private:
  struct Way {
    CallSite call;
    Operation *guard = nullptr;
  };

  void add(Instance &instance, Way way);
  void addCallees(bool onlySure);

  DenseMap<const Instance *, Way> ways;
  SmallVector<Instance *> order;
  PostDominanceInfo postDominance;
};

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_REACHABILITY_H
