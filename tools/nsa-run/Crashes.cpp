//===- Crashes.cpp - Turns a crash into an error --------------------------===//
//
// The user's own code may recurse without end, or use low-level ops that no
// run-time check covers.
//
//===----------------------------------------------------------------------===//

#include "nsa-run/Crashes.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sys/resource.h>
#include <unistd.h>

static std::atomic<const char *> currentActivity = "starting";
static uintptr_t stackTop;
static uintptr_t stackSize;

/// Calls only what a signal handler may call.
[[noreturn]] static void exitWithError(const char *cause) {
  // Several threads may fault at once, and one message is enough.
  static std::atomic_flag exiting = ATOMIC_FLAG_INIT;
  if (exiting.test_and_set()) {
    sleep(1);
    _exit(EXIT_FAILURE);
  }
  for (const char *text :
       {"error: while ", currentActivity.load(), ": ", cause, "\n"})
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0)
      break;
  // Removes unfinished output files.
  llvm::sys::RunInterruptHandlers();
  _exit(EXIT_FAILURE);
}

static const char *describeSignal(int signal, uintptr_t address) {
  constexpr uintptr_t kLargestFrame = 16 << 20;
  switch (signal) {
  case SIGFPE:
    return "integer division by zero, or its overflow";
  case SIGILL:
  case SIGTRAP:
    return "a trap or an illegal instruction";
  case SIGABRT:
    return "aborted";
  default:
    if (stackTop - address < stackSize + kLargestFrame)
      return "stack overflow; the recursion or nesting is too deep";
    return "invalid memory access";
  }
}

void mlir::nsa::reportCrashesAsErrors() {
  // With no limit, endless recursion would fill all memory.
  constexpr rlim_t kLargestStack = 1 << 30;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  stackSize = limit.rlim_cur = std::min(limit.rlim_cur, kLargestStack);
  setrlimit(RLIMIT_STACK, &limit);
  stackTop = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));

  // llvm::InitLLVM has given this thread the alternate stack.
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = [](int signal, siginfo_t *info, void *) {
    exitWithError(
        describeSignal(signal, reinterpret_cast<uintptr_t>(info->si_addr)));
  };
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    sigaction(signal, &action, nullptr);

  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitWithError(reason); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitWithError("out of memory"); });
}

void mlir::nsa::setActivity(const char *activity) {
  currentActivity = activity;
}
