//===- Sizes.h - C API for the report of sizes --------------------*- C -*-===//

#ifndef DIALECT_NSA_CAPI_SIZES_H
#define DIALECT_NSA_CAPI_SIZES_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Gives `callback` the text of `nsa-translate --report-sizes`, in pieces, and
/// leaves `module` as it is. Faults go to the context's diagnostic handlers.
MLIR_CAPI_EXPORTED MlirLogicalResult nsaReportSizes(MlirModule module,
                                                    bool json,
                                                    MlirStringCallback callback,
                                                    void *userData);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_NSA_CAPI_SIZES_H
