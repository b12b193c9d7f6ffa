//===- Executable.cpp - Compiles a module for this process ----------------===//

#include "Dialect/NSA/Runtime/Executable.h"

#include "Target/CPU/JIT/OpenMP.h"
#include "Target/CPU/JIT/Signature.h"
#include "Target/CPU/JIT/Target.h"
#include "Target/CPU/JIT/Translation.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "llvm/Support/DynamicLibrary.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::nsa;

/// Code generation adds calls into these, and the JIT sees only what is loaded
/// globally. In a host such as Python they may not be.
static void exposeSupportLibraries() {
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"})
    llvm::sys::DynamicLibrary::LoadLibraryPermanently(name);
}

/// The addresses of the functions that `module` declares. The JIT would report
/// a missing one on the standard error, and with no location.
static FailureOr<llvm::StringMap<void *>>
resolveImports(ModuleOp source, const llvm::Module &module,
               const Allocator &allocator) {
  llvm::StringMap<void *> imports = {
      {"aligned_alloc", reinterpret_cast<void *>(allocator.allocate)},
      {"free", reinterpret_cast<void *>(allocator.release)}};
  for (const llvm::Function &function : module) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.isIntrinsic() ||
        function.use_empty() || imports.contains(name))
      continue;
    void *address = isOpenMPSymbol(name)
                        ? findInOpenMP(name)
                        : dlsym(RTLD_DEFAULT, name.str().c_str());
    if (!address) {
      Operation *declaration = source.lookupSymbol(name);
      return emitError((declaration ? declaration : source)->getLoc())
             << "@" << name
             << " is called, but has no body and is in no loaded library"
             << (isOpenMPSymbol(name) ? "; is LLVM's libomp installed?" : "");
    }
    imports[name] = address;
  }
  return imports;
}

Executable::Executable() = default;
Executable::~Executable() = default;

llvm::Expected<std::unique_ptr<Executable>>
Executable::compile(ModuleOp module, const ExecutableOptions &options) {
  auto machine = createTargetMachine(options.cpu, CodeUse::RunHere);
  if (!machine)
    return machine.takeError();
  std::unique_ptr<Executable> executable(new Executable);
  for (StringRef name : getPublicFunctions(module))
    executable->entries[name] = nullptr;
  if (failed(lowerToLLVMDialect(module, options.cpu, /*isPortable=*/false)))
    return llvm::createStringError("cannot compile the module");

  exposeSupportLibraries();
  FailureOr<llvm::StringMap<void *>> imports = failure();
  auto build = [&, &target = **machine](Operation *, llvm::LLVMContext &context)
      -> std::unique_ptr<llvm::Module> {
    auto translated = translateAndOptimize(module, target, context);
    if (translated)
      imports = resolveImports(module, *translated, options.allocator);
    return succeeded(imports) ? std::move(translated) : nullptr;
  };
  ExecutionEngineOptions engineOptions;
  engineOptions.llvmModuleBuilder = build;
  // It would leave a dump file behind on each run.
  engineOptions.enablePerfNotificationListener = false;
  auto engine =
      ExecutionEngine::create(module, engineOptions, std::move(*machine));
  if (!engine && failed(imports)) {
    llvm::consumeError(engine.takeError());
    return llvm::createStringError("cannot compile the module");
  }
  if (!engine)
    return engine.takeError();
  executable->engine = std::move(*engine);

  executable->engine->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols;
    for (const auto &[name, address] : *imports)
      symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                               llvm::JITSymbolFlags::Exported};
    return symbols;
  });
  if (llvm::any_of(imports->keys(), isOpenMPSymbol))
    executable->threads = options.threads;

  for (auto &entry : executable->entries) {
    llvm::Expected<void *> address =
        executable->engine->lookup((NSA_ENTRY_PREFIX + entry.getKey()).str());
    if (!address)
      return address.takeError();
    entry.setValue(reinterpret_cast<NSAEntry *>(*address));
  }
  return executable;
}

/// Sets the calling thread's limit, and gives the one it had.
static int exchangeThreadLimit(int threads) {
  static auto *get =
      reinterpret_cast<int (*)()>(findInOpenMP("omp_get_max_threads"));
  static auto *set =
      reinterpret_cast<void (*)(int)>(findInOpenMP("omp_set_num_threads"));
  int previous = get();
  set(threads);
  return previous;
}

llvm::Error Executable::call(StringRef function, const NSATensor *arguments,
                             NSATensor *results) const {
  NSAEntry *entry = entries.lookup(function);
  if (!entry)
    return llvm::createStringError("no public function @" + function);
  int hostLimit = threads ? exchangeThreadLimit(threads) : 0;
  llvm::Error error = callEntry(entry, arguments, results);
  if (threads)
    exchangeThreadLimit(hostLimit);
  return error;
}
