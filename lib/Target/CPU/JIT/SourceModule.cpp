//===- SourceModule.cpp - A parsed module with its own context ------------===//

#include "Target/CPU/JIT/SourceModule.h"

#include "Dialect/NSA/Registration.h"
#include "Support/Nesting.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::nsa;

SourceModule::SourceModule(raw_ostream &diagnostics)
    : handler(sources, &context, diagnostics) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerNSADialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

llvm::Expected<std::unique_ptr<SourceModule>>
SourceModule::parse(std::unique_ptr<llvm::MemoryBuffer> source,
                    raw_ostream &diagnostics) {
  std::unique_ptr<SourceModule> parsed(new SourceModule(diagnostics));
  std::string name = source->getBufferIdentifier().str();
  if (source->getBuffer().trim().empty())
    return llvm::createStringError("'" + name + "' is empty");
  if (llvm::Error error =
          checkNesting(*source, parsed->context.getDialectRegistry()))
    return error;
  parsed->sources.AddNewSourceBuffer(std::move(source), llvm::SMLoc());
  parsed->module = parseSourceFile<ModuleOp>(parsed->sources, &parsed->context);
  if (!parsed->module)
    return llvm::createStringError("'" + name + "' is not a valid module");
  return parsed;
}
