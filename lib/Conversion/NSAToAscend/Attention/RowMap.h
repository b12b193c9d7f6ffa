//===- RowMap.h - Moving rows between an op and a kernel --------*- C++ -*-===//

#ifndef LIB_CONVERSION_NSATOASCEND_ATTENTION_ROWMAP_H
#define LIB_CONVERSION_NSATOASCEND_ATTENTION_ROWMAP_H

#include "Conversion/NSAToAscend/DeviceView.h"

namespace mlir::nsa {

/// How the rows of an op's tensors are moved to those of a kernel's.
struct RowMap {
  /// The kernel's form of `tensor`. Rows that the op does not have are 0.
  DeviceView pack(const DeviceView &tensor) const;
  /// Memory for the kernel's form of `result`: the result itself if it can be.
  DeviceView allocateFor(const DeviceView &result) const;
  /// Sets the rows of `result` that the kernel has.
  void place(const DeviceView &packed, const DeviceView &result) const;
  /// Fills `result` from `packed`, and with `number` where the kernel has no
  /// row. `isInPlace` tells that `packed` came from `allocateFor`.
  void unpack(const DeviceView &packed, const DeviceView &result, double number,
              bool isInPlace = false) const;

  /// Row `opRows[i]` is the kernel's row `kernelRows[i]`, for i below `count`.
  /// A list that would be 0, 1, 2 and so on is null.
  DeviceView opRows, kernelRows;
  Size count;
  /// The kernel's rows in all.
  Size total;
};

/// Sets the rows of `target` from `count` on, which are padding, to `number`.
void fillPadding(const DeviceView &target, const Size &count, double number);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_ATTENTION_ROWMAP_H
