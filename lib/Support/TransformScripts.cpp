//===- TransformScripts.cpp - Schedules that a module carries -------------===//

#include "Support/TransformScripts.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"

using namespace mlir;

void nsa::dropTransformScripts(ModuleOp module) {
  // In post-order, so a script's own module is empty by the time it is reached.
  module.walk([&](Operation *op) {
    if (auto nested = dyn_cast<ModuleOp>(op)) {
      if (nested != module && nested.getBody()->empty())
        nested.erase();
    } else if (isa_and_present<transform::TransformDialect>(op->getDialect()) &&
               isa<ModuleOp>(op->getParentOp()) && op->use_empty()) {
      op->erase();
    }
  });
}
