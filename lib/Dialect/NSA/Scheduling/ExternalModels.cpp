//===- ExternalModels.cpp - The three interfaces --------------------------===//

#include "Dialect/NSA/Scheduling/ExternalModels.h"

#include "Dialect/NSA/Scheduling/Interfaces.h"

void mlir::nsa::registerSchedulingExternalModels(DialectRegistry &registry) {
  registerBufferizableModels(registry);
  registerShardingModels(registry);
  registerTilingModels(registry);
}
