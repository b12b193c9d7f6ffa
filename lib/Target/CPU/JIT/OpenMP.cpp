//===- OpenMP.cpp - The process's OpenMP runtime --------------------------===//

#include "Target/CPU/JIT/OpenMP.h"

#include "llvm/ADT/StringSwitch.h"

#include <atomic>
#include <cstdarg>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <vector>

using namespace mlir;
using namespace mlir::nsa;

static void *findLoadedRuntime() {
  // Opening a library inside the iteration could deadlock.
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *list) {
        static_cast<decltype(paths) *>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string &path : paths) {
    void *library =
        dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    // Every runtime has GNU's interface.
    if (library && dlsym(library, "GOMP_parallel"))
      return library;
    if (library)
      dlclose(library);
  }
  return nullptr;
}

static void *findInRuntime(const char *symbol) {
  static void *runtime = [] {
    void *library = findLoadedRuntime();
    for (const char *path : {NSA_LLVM_LIBRARY_DIR "/libomp.so", "libomp.so.5"})
      if (!library)
        library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    return library;
  }();
  return runtime ? dlsym(runtime, symbol) : nullptr;
}

//===----------------------------------------------------------------------===//
// LLVM's interface, as far as we generate calls of it, on top of GNU's
//===----------------------------------------------------------------------===//

using Outlined = void (*)(int32_t *, int32_t *, void *);

/// LLVM's interface tells this in one call, and needs it in the next.
static thread_local unsigned pendingThreads;

/// In the child of a fork, GNU's runtime would wait for the parent's threads.
static std::atomic<bool> isForkedChild;

/// Those threads may be the host's, so this cannot wait for our first call.
[[gnu::constructor]] static void watchForks() {
  pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; });
}

static void forkIf(void *, int32_t, Outlined body, int32_t forks,
                   void *shared) {
  static auto *parallel =
      reinterpret_cast<void (*)(void (*)(void *), void *, unsigned, unsigned)>(
          findInRuntime("GOMP_parallel"));
  unsigned threads = std::exchange(pendingThreads, 0);
  auto run = [&] {
    int32_t thread = 0;
    body(&thread, &thread, shared);
  };
  parallel([](void *task) { (*static_cast<decltype(run) *>(task))(); }, &run,
           forks && !isForkedChild ? threads : 1, /*flags=*/0);
}

static void forkAlways(void *source, int32_t count, Outlined body, ...) {
  va_list arguments;
  va_start(arguments, body);
  void *shared = count ? va_arg(arguments, void *) : nullptr;
  va_end(arguments);
  forkIf(source, count, body, /*forks=*/1, shared);
}

static void pushThreads(void *, int32_t, int32_t threads) {
  pendingThreads = threads;
}

static int32_t getGlobalThread(void *) { return 0; }

bool nsa::isOpenMPSymbol(StringRef name) {
  return name.starts_with("__kmpc_") || name.starts_with("omp_");
}

void *nsa::findInOpenMP(StringRef symbol) {
  if (void *address = findInRuntime(symbol.str().c_str()))
    return address;
  if (!findInRuntime("GOMP_parallel"))
    return nullptr;
  auto address = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  return llvm::StringSwitch<void *>(symbol)
      .Case("__kmpc_fork_call", address(forkAlways))
      .Case("__kmpc_fork_call_if", address(forkIf))
      .Case("__kmpc_global_thread_num", address(getGlobalThread))
      .Case("__kmpc_push_num_threads", address(pushThreads))
      .Default(nullptr);
}
