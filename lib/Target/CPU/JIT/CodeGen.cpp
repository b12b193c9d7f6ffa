//===- CodeGen.cpp - From nsa to LLVM IR and object files -----------------===//

#include "Dialect/NSA/Runtime/CodeGen.h"

#include "Dialect/NSA/CPU/Passes.h"
#include "Target/CPU/JIT/Target.h"
#include "Target/CPU/JIT/Translation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::nsa;

static LogicalResult lowerToLLVMDialect(ModuleOp module, StringRef cpu,
                                        bool isPortable) {
  NSAToLLVMPipelineOptions options;
  if (!cpu.empty())
    options.cpu = cpu.str();
  options.portable = isPortable;
  PassManager passManager(module.getContext());
  // This fails only in a tool that has not registered MLIR's flags.
  (void)applyPassManagerCLOptions(passManager);
  buildNSAToLLVMPipeline(passManager, options);
  return passManager.run(module);
}

/// Gives null after a diagnostic.
static std::unique_ptr<llvm::Module>
translateAndOptimize(ModuleOp module, llvm::TargetMachine &machine,
                     llvm::LLVMContext &context) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  registerOpenMPDialectTranslation(*module.getContext());
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, "nsa");
  if (!translated)
    return nullptr;
  translated->setTargetTriple(machine.getTargetTriple());
  translated->setDataLayout(machine.createDataLayout());
  optimizeLLVMIR(*translated, machine);
  return translated;
}

llvm::Error nsa::emitCode(ModuleOp module, StringRef cpu, CodeFormat format,
                          raw_ostream &os) {
  auto machine = createTargetMachine(cpu, CodeUse::WriteToFile);
  if (!machine)
    return machine.takeError();
  llvm::buffer_ostream seekable(os);
  return emitCode(module, cpu, **machine, format, seekable);
}

llvm::Error nsa::emitCode(ModuleOp module, StringRef cpu,
                          llvm::TargetMachine &machine, CodeFormat format,
                          llvm::raw_pwrite_stream &os) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated;
  // Whoever compiles LLVM IR chooses the CPU anew.
  if (succeeded(lowerToLLVMDialect(module, cpu, format == CodeFormat::LLVMIR)))
    translated = translateAndOptimize(module, machine, context);
  if (!translated)
    return llvm::createStringError("cannot compile the module");

  if (format == CodeFormat::LLVMIR) {
    os << *translated;
    return llvm::Error::success();
  }
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, os, /*DwoOut=*/nullptr,
                                  format == CodeFormat::Object
                                      ? llvm::CodeGenFileType::ObjectFile
                                      : llvm::CodeGenFileType::AssemblyFile))
    return llvm::createStringError("this LLVM cannot write such a file");
  passes.run(*translated);
  return llvm::Error::success();
}
