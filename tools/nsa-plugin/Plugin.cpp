//===- Plugin.cpp - Our dialects and passes for a stock mlir-opt ----------===//

#include "Dialect/NSA/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

static void registerPassesAndPipelines() {
  nsa::registerNSAPasses();
  nsa::registerNSAPipelines();
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "NSA", NSA_VERSION,
          [](DialectRegistry *registry) {
            nsa::registerNSADialects(*registry);
            // So that --load-dialect-plugin alone is enough.
            registerPassesAndPipelines();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "NSA", NSA_VERSION,
          registerPassesAndPipelines};
}
