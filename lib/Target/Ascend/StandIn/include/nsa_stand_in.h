//===- nsa_stand_in.h - Controls that only the stand-in has -----*- C++ -*-===//

#ifndef NSA_STAND_IN_H
#define NSA_STAND_IN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Chooses the chip: ascend910b, ascend910_93, ascend950 or ascend310p, or the
/// name that a device reports, such as Ascend910B4. Returns 0 if it is known.
/// The default is $NSA_STAND_IN_SOC, or ascend910b.
int nsaStandInSetChip(const char *name);

/// Makes the `n`-th call from now fail, or none for 0. The default is
/// $NSA_STAND_IN_FAIL_CALL. A call that releases something still releases it.
void nsaStandInFailCall(int64_t n);

/// The name of the call that was made to fail, or null if it has not come yet.
const char *nsaStandInGetFailedCall(void);

/// The blocks, descriptors, executors, events and streams that are alive.
int64_t nsaStandInCountLiveObjects(void);

/// The calls that were refused, other than the one that was made to fail.
int64_t nsaStandInCountRefusals(void);

/// What the host has asked of the device since the counters were last reset.
typedef struct NSAStandInCounters {
  /// Operators that were queued.
  int64_t launches;
  /// Copies and memsets that were queued.
  int64_t copies;
  /// Calls that block the host: synchronisations, aclrtMemcpy, and
  /// aclrtMemcpyAsync on host memory that is not pinned.
  int64_t waits;
  /// Calls of aclrtMalloc, and the sum of their sizes.
  int64_t allocations, allocatedBytes;
  /// The most device memory that was alive at once, older blocks included.
  int64_t peakBytes;
} NSAStandInCounters;

NSAStandInCounters nsaStandInGetCounters(void);
void nsaStandInResetCounters(void);

#ifdef __cplusplus
}
#endif

#endif // NSA_STAND_IN_H
