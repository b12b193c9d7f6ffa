//===- Crashes.h - Turns a crash into an error ------------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_CRASHES_H
#define TOOLS_NSA_RUN_CRASHES_H

namespace mlir::nsa {

/// From now on a fatal signal, an error that LLVM cannot recover from, or a
/// failed `new` prints an error and ends the process with status 1.
void reportCrashesAsErrors();

/// Sets what such an error says the process was doing. `activity` must be a
/// literal, such as "compiling".
void setActivity(const char *activity);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_CRASHES_H
