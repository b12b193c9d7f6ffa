//===- CallingConvention.h - Entry points of Ascend host code -----*- C -*-===//
//
// How C calls the code that nsa-translate --ascend-to-cpp writes. This header
// needs no library.
//
// Device memory comes from aclrtMalloc, or is cut from a pool as CANN asks: it
// starts on 64 bytes, and has room for its size, rounded up to 32 bytes, and 32
// more. Each function returns 0, or returns 1 and writes `error`.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_ASCEND_TARGET_CALLINGCONVENTION_H
#define DIALECT_ASCEND_TARGET_CALLINGCONVENTION_H

#include "Dialect/NSA/CPU/CallingConvention.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The blocking entry of the public function `@f`: the symbol `nsa_ascend_f`.
///
/// `stream` is an `aclrtStream` of the calling thread's device. The `data` of
/// each argument is device memory, and is never changed. The entry returns once
/// the stream has done all its work.
///
/// It fills in `results`. Each result's `data` is a separate block for the
/// caller to pass to `aclrtFree`, or null if the result is empty. After a
/// failed check or CANN call it has released all it created.
typedef int32_t NSAAscendEntry(void *stream, const NSATensor *arguments,
                               NSATensor *results, NSAError *error);

/// What the next three keep between calls: constants on the device, and pinned
/// host memory. It serves all functions of one file, on one device and one
/// thread at a time.
typedef struct NSAAscendCache NSAAscendCache;

/// The companion of the queueing entry: the symbol `nsa_plan_ascend_f`.
///
/// Scalars, and i32 or i64 tensors of rank 2 or less, such as lengths and page
/// tables, are host memory. Of the other arguments it reads only the sizes.
///
/// It fills in the rank and sizes of `results`, and `workspaceSize`. A result's
/// `data` becomes null, or the `data` of a donated argument that is updated in
/// place. It makes `*cache` if that is null, also when it fails, and copies to
/// the device the constants that are not there yet. It queues no work.
typedef int32_t NSAAscendPlan(NSAAscendCache **cache,
                              const NSATensor *arguments, NSATensor *results,
                              uint64_t *workspaceSize, NSAError *error);

/// The queueing entry: the symbol `nsa_enqueue_ascend_f`.
///
/// It takes what the companion took and gave, with device memory in the place
/// of each null `data`. It queues the work on `stream`, and neither waits nor
/// allocates device memory. Host arguments may change as soon as it returns.
/// Device memory must live until the work is done, and may be passed to the
/// next call on the same stream at once.
///
/// Donated arguments may be overwritten. Results and the workspace overlap no
/// other memory. After a failed check nothing has been queued. After a failed
/// CANN call, or with too small a workspace, it waits for what it has queued.
typedef int32_t NSAAscendEnqueue(NSAAscendCache *cache, void *stream,
                                 const NSATensor *arguments,
                                 const NSATensor *results, void *workspace,
                                 uint64_t workspaceSize, NSAError *error);

/// The symbol `nsa_release_ascend_f`, which frees `cache`, also when it fails.
/// The work that was queued with it must be done.
typedef int32_t NSAAscendRelease(NSAAscendCache *cache, NSAError *error);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_ASCEND_TARGET_CALLINGCONVENTION_H
