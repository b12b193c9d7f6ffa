//===- Dialects.h - C API for our dialects ------------------------*- C -*-===//

#ifndef DIALECT_NSA_CAPI_DIALECTS_H
#define DIALECT_NSA_CAPI_DIALECTS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(NSA, nsa);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Ascend, ascend);

/// Adds both dialects, and what our passes rely on, to `registry`.
MLIR_CAPI_EXPORTED void nsaRegisterDialects(MlirDialectRegistry registry);

/// Make our passes and pipelines known to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void nsaRegisterPasses(void);
MLIR_CAPI_EXPORTED void nsaRegisterPipelines(void);

// Each `Get` below loads the dialect, and gives a null attribute for a value
// that is not one of its constants. `GetValue` needs an attribute that passes
// `IsA`.

typedef uint32_t NSASeqLenType;
enum { NSASeqLenTypeCumsum, NSASeqLenTypeLengths };

MLIR_CAPI_EXPORTED bool nsaAttributeIsASeqLenType(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute nsaSeqLenTypeAttrGet(MlirContext context,
                                                      NSASeqLenType value);
MLIR_CAPI_EXPORTED NSASeqLenType
nsaSeqLenTypeAttrGetValue(MlirAttribute attribute);

typedef uint32_t NSALayout;
enum { NSALayoutTND, NSALayoutBSND };

MLIR_CAPI_EXPORTED bool nsaAttributeIsALayout(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute nsaLayoutAttrGet(MlirContext context,
                                                  NSALayout value);
MLIR_CAPI_EXPORTED NSALayout nsaLayoutAttrGetValue(MlirAttribute attribute);

typedef uint32_t NSAApproximate;
enum { NSAApproximateNone, NSAApproximateTanh };

MLIR_CAPI_EXPORTED bool nsaAttributeIsAApproximate(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute nsaApproximateAttrGet(MlirContext context,
                                                       NSAApproximate value);
MLIR_CAPI_EXPORTED NSAApproximate
nsaApproximateAttrGetValue(MlirAttribute attribute);

typedef uint32_t NSAScores;
enum { NSAScoresOverlap, NSAScoresShifted };

MLIR_CAPI_EXPORTED bool nsaAttributeIsAScores(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute nsaScoresAttrGet(MlirContext context,
                                                  NSAScores value);
MLIR_CAPI_EXPORTED NSAScores nsaScoresAttrGetValue(MlirAttribute attribute);

#ifdef __cplusplus
}
#endif

#endif // DIALECT_NSA_CAPI_DIALECTS_H
