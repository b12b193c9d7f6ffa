//===- DeferredSignals.cpp - Cleaning up after Ctrl-C ---------------------===//

#include "Target/Ascend/Runner/DeferredSignals.h"

#include <atomic>

using namespace mlir::nsa;

static std::atomic<int> deferredSignal;
static std::atomic<pid_t> awaitedChild;

static void forwardSignal() {
  if (pid_t child = awaitedChild; child > 0 && deferredSignal)
    kill(child, deferredSignal);
}

DeferredSignals::DeferredSignals() {
  struct sigaction action = {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int signal) {
    deferredSignal = signal;
    forwardSignal();
  };
  for (size_t index = 0; index < std::size(kSignals); ++index)
    sigaction(kSignals[index], &action, &previous[index]);
}

DeferredSignals::~DeferredSignals() {
  for (size_t index = 0; index < std::size(kSignals); ++index)
    sigaction(kSignals[index], &previous[index], nullptr);
  if (int signal = deferredSignal.exchange(0))
    raise(signal);
}

void DeferredSignals::forwardTo(pid_t child) {
  awaitedChild = child;
  forwardSignal();
}
