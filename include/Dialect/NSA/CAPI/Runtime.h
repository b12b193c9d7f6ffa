//===- Runtime.h - C API that compiles and calls ------------------*- C -*-===//
//
// Compiles a module once, and calls it any number of times, from any threads,
// on DLPack tensors in the caller's memory.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_CAPI_RUNTIME_H
#define DIALECT_NSA_CAPI_RUNTIME_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// DLPack 1.0's struct, for a host whose header is older.
#ifndef DLPACK_MAJOR_VERSION
typedef struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void *manager_ctx; // NOLINT(readability-identifier-naming)
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor; // NOLINT(readability-identifier-naming)
} DLManagedTensorVersioned;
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

/// The same, but keeps the machine code in `cacheDirectory`, where this and
/// other processes of the user find it again. Beyond `maxCacheBytes`, the
/// entries that were used least recently are removed. A directory that is null
/// or cannot be written, and a damaged or stale entry, only cost a compilation.
NSAStatus *nsaExecutableCompileCached(const char *source, size_t size,
                                      const NSACompileOptions *options,
                                      const char *cacheDirectory,
                                      uint64_t maxCacheBytes,
                                      NSAExecutable **executable);

/// No call may be under way. Results stay valid. Null is ignored.
void nsaExecutableDestroy(NSAExecutable *executable);

/// Gives the numbers that a call of `function` must pass.
NSAStatus *nsaExecutableGetArity(const NSAExecutable *executable,
                                 const char *function, size_t *numArguments,
                                 size_t *numResults);

/// Describes one argument of `function`. Either answer may be null.
NSAStatus *nsaExecutableGetArgument(const NSAExecutable *executable,
                                    const char *function, size_t position,
                                    DLDataType *elementType, bool *isDonated);

/// Calls `function`; null means `main`, or the only function. A scalar is a
/// tensor of rank 0. Arguments are copied only if they are strided or not
/// aligned to their element size. They never change, except one that is marked
/// `{nsa.donated}`, of which a result may then be a view.
///
/// The caller frees each result through its `deleter`. After a failure, such as
/// a run-time check, all results are null and nothing else needs freeing.
NSAStatus *nsaExecutableCall(const NSAExecutable *executable,
                             const char *function, const DLTensor *arguments,
                             size_t numArguments, DLManagedTensor **results,
                             size_t numResults);

/// The same with the results of DLPack 1.0 and later, which NumPy 2 needs in
/// order to let them be written.
NSAStatus *nsaExecutableCallVersioned(const NSAExecutable *executable,
                                      const char *function,
                                      const DLTensor *arguments,
                                      size_t numArguments,
                                      struct DLManagedTensorVersioned **results,
                                      size_t numResults);

/// Receives a whole text, which lives until the callback returns.
typedef void (*NSATextCallback)(const char *text, size_t size, void *userData);

/// Gives a source's module after `--nsa-infer-shapes`, as text. Unless it is
/// null, `argumentTypes` first refines the arguments of `main`, or of the only
/// public function, as the `types` of `--nsa-refine-arguments` do.
NSAStatus *nsaSourceInfer(const char *source, size_t size,
                          const char *sourceName, const char *argumentTypes,
                          NSATextCallback callback, void *userData);

/// Gives a source's report of `nsa-translate --report-sizes --json`.
NSAStatus *nsaSourceReportSizes(const char *source, size_t size,
                                const char *sourceName,
                                NSATextCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_NSA_CAPI_RUNTIME_H
