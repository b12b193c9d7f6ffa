//===- Ranks.h - The processes that mpirun starts ---------------*- C++ -*-===//
//
// MPICH is loaded only under mpirun, so nsa-run needs none to build or start.
//
//===----------------------------------------------------------------------===//

#ifndef TOOLS_NSA_RUN_RANKS_H
#define TOOLS_NSA_RUN_RANKS_H

#include "llvm/Support/Error.h"

#include <optional>

namespace mlir::nsa::ranks {

/// This process among the others.
struct Place {
  int rank, count;
  /// The ranks on this machine.
  int neighbours;
};

bool isUnderMPIRun();

/// Starts MPI.
llvm::Expected<Place> join();

/// The standard error, except on a rank other than the first. There, what is
/// written is shown only if that rank's failure ends the run.
llvm::raw_ostream &getDiagnostics();

/// Waits for all ranks, and returns if none has an error. Otherwise the first
/// that has one reports it, and all exit with status 1. Compiled code meets the
/// others before each collective, so it never waits for a rank that has failed.
void meet(llvm::Error error);

/// Ends MPI, after a last `meet`.
void leave();

} // namespace mlir::nsa::ranks

#endif // TOOLS_NSA_RUN_RANKS_H
