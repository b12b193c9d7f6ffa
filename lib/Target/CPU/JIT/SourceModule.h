//===- SourceModule.h - A parsed module with its own context ----*- C++ -*-===//

#ifndef LIB_TARGET_CPU_JIT_SOURCEMODULE_H
#define LIB_TARGET_CPU_JIT_SOURCEMODULE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::nsa {

class SourceModule {
public:
  /// Reads text or bytecode in our dialects and the upstream ones. All of the
  /// module's diagnostics, now and later, are printed to `diagnostics`.
  static llvm::Expected<std::unique_ptr<SourceModule>>
  parse(std::unique_ptr<llvm::MemoryBuffer> source, raw_ostream &diagnostics);

  ModuleOp get() const { return *module; }

private:
  explicit SourceModule(raw_ostream &diagnostics);

  /// MLIR's threads would outlive the compilation, for no gain on a function.
  MLIRContext context{MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler;
  OwningOpRef<ModuleOp> module;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_JIT_SOURCEMODULE_H
