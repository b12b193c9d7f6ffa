//===- CallingConvention.h - Entry points of Ascend host code -----*- C -*-===//
//
// How C calls the code that nsa-translate --ascend-to-cpp writes. This header
// needs no library.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_ASCEND_TARGET_CALLINGCONVENTION_H
#define DIALECT_ASCEND_TARGET_CALLINGCONVENTION_H

#include "Dialect/NSA/CPU/CallingConvention.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The entry of the public function `@f`, which is the symbol `nsa_ascend_f`.
///
/// `stream` is an `aclrtStream` of the calling thread's device. The `data` of
/// each argument is device memory, aligned to 32 bytes, and is never changed.
/// The entry returns once the stream has done all its work.
///
/// It returns 0 after filling in `results`. Each result's `data` is a separate
/// block for the caller to pass to `aclrtFree`, or null if the result is empty.
/// After a failed check or CANN call it returns 1, has released all it created
/// and has written `error`.
typedef int32_t NSAAscendEntry(void *stream, const NSATensor *arguments,
                               NSATensor *results, NSAError *error);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_ASCEND_TARGET_CALLINGCONVENTION_H
