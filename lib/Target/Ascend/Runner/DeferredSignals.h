//===- DeferredSignals.h - Cleaning up after Ctrl-C -------------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_RUNNER_DEFERREDSIGNALS_H
#define LIB_TARGET_ASCEND_RUNNER_DEFERREDSIGNALS_H
#include <csignal>
#include <iterator>

namespace mlir::nsa {

/// Holds back the signals that end a process for as long as it lives, so that
/// the destructors of later objects run first.
class DeferredSignals {
public:
  DeferredSignals();
  ~DeferredSignals();

  /// Passes such signals on to `child`, whose end is being waited for. 0 stops
  /// that.
  static void forwardTo(pid_t child);

private:
  static constexpr int kSignals[] = {SIGHUP, SIGINT, SIGTERM};
  struct sigaction previous[std::size(kSignals)];
};

} // namespace mlir::nsa

#endif // LIB_TARGET_ASCEND_RUNNER_DEFERREDSIGNALS_H
