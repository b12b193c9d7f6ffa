//===- Threads.h - Sharing tasks among threads ------------------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_LOOPS_THREADS_H
#define LIB_TARGET_CPU_LOOPS_THREADS_H

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::nsa {

/// Leaves `b` in the body of a loop whose `count` light iterations all threads
/// share, and gives that loop's index. One iteration starts no thread.
Value enterSharedLoop(CodeBuilder &b, Value count);

/// The threads that `work` is worth, in units of a multiplication and addition.
/// `work` is a product, and may be beyond 64 bits.
Value countThreadsFor(CodeBuilder &b, ArrayRef<Size> work);

/// Runs `count` heavy tasks, each on the next of `threads` to be free. `body`
/// also gets that thread's number, with which it can pick scratch memory.
void buildTasks(CodeBuilder &b, Value count, Value threads,
                function_ref<void(Value task, Value thread)> body);

/// Whether `loop` comes from `enterSharedLoop` or `buildTasks`.
bool isSharedLoop(omp::WsloopOp loop);

/// The digits of `number` in a system with the given radices, highest first.
Values delinearize(CodeBuilder &b, Value number, ArrayRef<Value> radices);

/// Tells a user of `--remarks-filter=nsa-cpu` why a loop `stays` as it is.
void remarkOnLoop(Operation *loop, StringRef stays, const Twine &reason);

} // namespace mlir::nsa

#endif // LIB_TARGET_CPU_LOOPS_THREADS_H
