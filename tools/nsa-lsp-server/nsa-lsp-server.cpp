//===- nsa-lsp-server.cpp - The language server ---------------------------===//

#include "Dialect/NSA/Registration.h"
#include "Support/Tool.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

using namespace mlir;

static constexpr StringLiteral kOverview = R"(
nsa-lsp-server gives an editor diagnostics, completion and navigation for MLIR
with the nsa and ascend dialects. It speaks the Language Server Protocol on its
standard input and output.

Usage: nsa-lsp-server [--log=error|info|verbose] [--pretty]

Example, in the settings of VS Code with the MLIR extension:
  "mlir.server_path": "/usr/bin/nsa-lsp-server"
)";

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  nsa::registerNSADialects(registry);
  nsa::installToolHelp(kOverview, /*categories=*/{});
  return failed(MlirLspServerMain(argc, argv, registry));
}
