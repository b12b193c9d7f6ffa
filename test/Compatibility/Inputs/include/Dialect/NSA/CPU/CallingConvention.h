//===- CallingConvention.h - Entry points of compiled CPU code ----*- C -*-===//
//
// How C calls the code that --nsa-to-llvm-pipeline produces. This header needs
// no library.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_CPU_CALLINGCONVENTION_H
#define DIALECT_NSA_CPU_CALLINGCONVENTION_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The entry of the public function `@f` is the symbol `nsa_f`.
#define NSA_ENTRY_PREFIX "nsa_"

enum { NSA_MAX_RANK = 64, NSA_MAX_MESSAGE_SIZE = 1024 };

/// A dense row-major tensor, aligned to its element size. A scalar has rank 0;
/// an `i1` takes one byte, which is 0 or 1; an `index` is an `int64_t`.
typedef struct NSATensor {
  void *data;
  int64_t rank;
  int64_t sizes[NSA_MAX_RANK];
} NSATensor;

/// Why a call failed: `file:line:column: error: ...`, ended by a zero byte.
typedef struct NSAError {
  char message[NSA_MAX_MESSAGE_SIZE];
} NSAError;

/// Reads `arguments`, which it never changes, and returns 0 after filling in
/// `results`. Each result's `data` is a separate block from `aligned_alloc`,
/// which the caller passes to `free`.
///
/// After a failed run-time check or allocation it returns 1, has freed all it
/// allocated and has written `error`, which must not be null. Several threads
/// may call an entry at once.
typedef int32_t NSAEntry(const NSATensor *arguments, NSATensor *results,
                         NSAError *error);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_NSA_CPU_CALLINGCONVENTION_H
