//===- Runtime.h - C API that compiles and calls ------------------*- C -*-===//
//
// Compiles a module once, and calls it any number of times, from any threads,
// on DLPack tensors in the caller's memory.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_CAPI_RUNTIME_H
#define DIALECT_NSA_CAPI_RUNTIME_H

#include <dlpack/dlpack.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Why something failed. A function that succeeds returns null instead.
typedef struct NSAStatus NSAStatus;

/// The text lives as long as the status.
const char *nsaStatusGetMessage(const NSAStatus *status);
void nsaStatusDestroy(NSAStatus *status);

typedef struct NSAExecutable NSAExecutable;

/// Zero is the default of each field.
typedef struct NSACompileOptions {
  /// The file name that messages show.
  const char *sourceName;
  /// The only function to compile. By default all public ones are.
  const char *function;
  /// Specializes the function to the shapes of these, one for each argument.
  /// Their data is not read. `function` then defaults as in a call.
  const DLTensor *exampleArguments;
  size_t numExampleArguments;
  /// An LLVM processor name such as `x86-64-v3`. By default it is the host.
  const char *cpu;
  /// The most threads that a call uses. By default there is one for each core.
  unsigned threads;
} NSACompileOptions;

/// Compiles `size` bytes of MLIR text or bytecode. `options` may be null.
/// `*executable` is null after a failure.
NSAStatus *nsaExecutableCompile(const char *source, size_t size,
                                const NSACompileOptions *options,
                                NSAExecutable **executable);

/// No call may be under way. Results stay valid. Null is ignored.
void nsaExecutableDestroy(NSAExecutable *executable);

/// Gives the numbers that a call of `function` must pass.
NSAStatus *nsaExecutableGetArity(const NSAExecutable *executable,
                                 const char *function, size_t *numArguments,
                                 size_t *numResults);

/// Calls `function`; null means `main`, or the only function. A scalar is a
/// tensor of rank 0. Arguments are never changed, and copied only if they are
/// strided or not aligned to their element size.
///
/// The caller frees each result through its `deleter`. After a failure, such as
/// a run-time check, all results are null and nothing else needs freeing.
NSAStatus *nsaExecutableCall(const NSAExecutable *executable,
                             const char *function, const DLTensor *arguments,
                             size_t numArguments, DLManagedTensor **results,
                             size_t numResults);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_NSA_CAPI_RUNTIME_H
