//===- nsa-opt.cpp - The optimizer driver ---------------------------------===//

#include "Dialect/NSA/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  nsa::registerNSADialects(registry);
  nsa::registerNSAPasses();
  nsa::registerNSAPipelines();
  return asMainReturnCode(MlirOptMain(argc, argv, "nsa-opt", registry));
}
