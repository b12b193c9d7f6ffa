//===- RowMap.cpp - Moving rows between an op and a kernel ----------------===//

#include "Conversion/NSAToAscend/Attention/RowMap.h"

using namespace mlir;
using namespace mlir::nsa;

static DeviceView pickRows(const DeviceView &x, const DeviceView &rows,
                           const Size &count) {
  return rows ? gatherRows(x, rows) : x.slice(0, 0, count);
}

DeviceView RowMap::pack(const DeviceView &tensor) const {
  DeviceView picked = pickRows(tensor, opRows, count);
  if (!kernelRows)
    return picked;
  DeviceView packed = tensor.allocateRows(total);
  packed.fill(0);
  scatterRows(picked, kernelRows, packed);
  return packed;
}

DeviceView RowMap::allocateFor(const DeviceView &result) const {
  return opRows || kernelRows ? result.allocateRows(total)
                              : result.slice(0, 0, count);
}

void RowMap::place(const DeviceView &packed, const DeviceView &result) const {
  DeviceView picked = pickRows(packed, kernelRows, count);
  if (opRows)
    scatterRows(picked, opRows, result);
  else
    result.slice(0, 0, count).assign(picked);
}

void RowMap::unpack(const DeviceView &packed, const DeviceView &result,
                    double number, bool isInPlace) const {
  if (opRows)
    result.fill(number);
  else
    fillPadding(result, count, number);
  if (opRows || kernelRows || !isInPlace)
    place(packed, result);
}

void nsa::fillPadding(const DeviceView &target, const Size &count,
                      double number) {
  Size padding = target.getHost().sub(target.getSize(0), count);
  if (padding.known != 0)
    target.slice(0, count, padding).fill(number);
}
