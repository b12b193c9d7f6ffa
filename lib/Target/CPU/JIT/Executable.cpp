//===- Executable.cpp - Compiles a module for this process ----------------===//

#include "Dialect/NSA/Runtime/Executable.h"

#include "Target/CPU/JIT/CodeCache.h"
#include "Target/CPU/JIT/OpenMP.h"
#include "Target/CPU/JIT/Signature.h"
#include "Target/CPU/JIT/Target.h"
#include "Target/CPU/JIT/Translation.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::nsa;

/// Code generation adds calls into these, and the JIT sees only what is loaded
/// globally. In a host such as Python they may not be.
static void exposeSupportLibraries() {
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"})
    llvm::sys::DynamicLibrary::LoadLibraryPermanently(name);
}

/// The object code of `module`, from the cache if it is there.
static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
getObjectCode(ModuleOp module, const ExecutableOptions &options) {
  auto machine = createTargetMachine(options.cpu, CodeUse::RunHere);
  if (!machine)
    return machine.takeError();
  auto entry = CacheEntry::get(options.cache, module, **machine);
  if (auto cached = entry ? entry->read() : nullptr)
    return cached;

  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  if (llvm::Error error =
          emitCode(module, options.cpu, **machine, CodeFormat::Object, stream))
    return error;
  if (entry)
    entry->write(object);
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(object), /*RequiresNullTerminator=*/false);
}

/// The addresses of the functions that `code` calls but lacks. The JIT would
/// report a missing one on the standard error, and with no location.
static llvm::Expected<llvm::StringMap<void *>>
resolveImports(ModuleOp source, llvm::MemoryBufferRef code,
               const Allocator &allocator) {
  auto object = llvm::object::ObjectFile::createObjectFile(code);
  if (!object)
    return object.takeError();
  exposeSupportLibraries();
  llvm::StringMap<void *> imports = {
      {"aligned_alloc", reinterpret_cast<void *>(allocator.allocate)},
      {"free", reinterpret_cast<void *>(allocator.release)}};
  for (llvm::object::SymbolRef symbol : (*object)->symbols()) {
    StringRef name = cantFail(symbol.getName());
    if (!(cantFail(symbol.getFlags()) & symbol.SF_Undefined) ||
        imports.contains(name))
      continue;
    void *address = isOpenMPSymbol(name)
                        ? findInOpenMP(name)
                        : dlsym(RTLD_DEFAULT, name.str().c_str());
    if (!address) {
      Operation *declaration = source.lookupSymbol(name);
      emitError((declaration ? declaration : source)->getLoc())
          << "@" << name
          << " is called, but has no body and is in no loaded library"
          << (isOpenMPSymbol(name) ? "; is LLVM's libomp installed?" : "");
      return llvm::createStringError("cannot compile the module");
    }
    imports[name] = address;
  }
  return imports;
}

static llvm::Expected<std::unique_ptr<llvm::orc::LLJIT>>
loadObjectCode(std::unique_ptr<llvm::MemoryBuffer> code,
               const llvm::StringMap<void *> &imports) {
  auto jit = llvm::orc::LLJITBuilder()
                 .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                 .create();
  if (!jit)
    return jit;
  llvm::orc::SymbolMap symbols;
  for (const auto &[name, address] : imports)
    symbols[(*jit)->mangleAndIntern(name)] = {
        llvm::orc::ExecutorAddr::fromPtr(address),
        llvm::JITSymbolFlags::Exported};
  if (llvm::Error error = (*jit)->getMainJITDylib().define(
          llvm::orc::absoluteSymbols(std::move(symbols))))
    return error;
  if (llvm::Error error = (*jit)->addObjectFile(std::move(code)))
    return error;
  return jit;
}

Executable::Executable() = default;
Executable::~Executable() = default;

llvm::Expected<std::unique_ptr<Executable>>
Executable::compile(ModuleOp module, const ExecutableOptions &options) {
  std::unique_ptr<Executable> executable(new Executable);
  for (StringRef name : getPublicFunctions(module))
    executable->entries[name] = nullptr;
  auto code = getObjectCode(module, options);
  if (!code)
    return code.takeError();
  auto imports = resolveImports(module, **code, options.allocator);
  if (!imports)
    return imports.takeError();
  if (llvm::Error error =
          loadObjectCode(std::move(*code), *imports).moveInto(executable->jit))
    return error;
  if (llvm::any_of(imports->keys(), isOpenMPSymbol))
    executable->threads = options.threads;

  for (auto &entry : executable->entries) {
    auto address =
        executable->jit->lookup((NSA_ENTRY_PREFIX + entry.getKey()).str());
    if (!address)
      return address.takeError();
    entry.setValue(address->toPtr<NSAEntry>());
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
