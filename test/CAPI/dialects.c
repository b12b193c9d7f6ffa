//===- dialects.c - Dialect handles and attributes from C -----------------===//

// RUN: nsa-capi-dialects-test 2>&1 | FileCheck %s

#undef NDEBUG
#include "Dialect/NSA/CAPI/Dialects.h"
#include "Dialect/NSA/CAPI/Sizes.h"

#include <assert.h>
#include <stdio.h>

static void testHandles(MlirContext context) {
  MlirStringRef op = mlirStringRefCreateFromCString("nsa.compress");
  assert(!mlirContextIsRegisteredOperation(context, op));
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__nsa__(), context);
  assert(mlirContextIsRegisteredOperation(context, op));

  MlirDialect ascend =
      mlirDialectHandleLoadDialect(mlirGetDialectHandle__ascend__(), context);
  assert(mlirStringRefEqual(mlirDialectGetNamespace(ascend),
                            mlirStringRefCreateFromCString("ascend")));
}

static void testAttributes(MlirContext context) {
  MlirAttribute lengths = nsaSeqLenTypeAttrGet(context, NSASeqLenTypeLengths);
  MlirAttribute batched = nsaLayoutAttrGet(context, NSALayoutBSND);
  MlirAttribute rough = nsaApproximateAttrGet(context, NSAApproximateTanh);
  // CHECK: #nsa.seq_len_type<lengths>
  mlirAttributeDump(lengths);
  // CHECK: #nsa.layout<BSND>
  mlirAttributeDump(batched);
  // CHECK: #nsa.approximate<tanh>
  mlirAttributeDump(rough);
  MlirAttribute shifted = nsaScoresAttrGet(context, NSAScoresShifted);
  // CHECK: #nsa.scores<shifted>
  mlirAttributeDump(shifted);

  assert(nsaAttributeIsASeqLenType(lengths) && !nsaAttributeIsALayout(lengths));
  assert(nsaAttributeIsALayout(batched) && nsaAttributeIsAApproximate(rough));
  assert(nsaSeqLenTypeAttrGetValue(lengths) == NSASeqLenTypeLengths);
  assert(nsaLayoutAttrGetValue(batched) == NSALayoutBSND);
  assert(nsaApproximateAttrGetValue(rough) == NSAApproximateTanh);
  assert(nsaAttributeIsAScores(shifted) &&
         nsaScoresAttrGetValue(shifted) == NSAScoresShifted);

  MlirAttribute invalid = nsaLayoutAttrGet(context, 7);
  assert(mlirAttributeIsNull(invalid) && !nsaAttributeIsALayout(invalid));
}

static void printPiece(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

static void testSizes(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  nsaRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module = mlirModuleCreateParse(
      context, mlirStringRefCreateFromCString(
                   "func.func @f(%x: tensor<*xf32> {nsa.sizes = \"T, 2 * T\"}) "
                   "{ return }"));
  // CHECK: argument 0: [T, 2 * T]
  assert(mlirLogicalResultIsSuccess(
      nsaReportSizes(module, /*json=*/false, printPiece, stderr)));
  // CHECK: ["T","2 * T"]
  assert(mlirLogicalResultIsSuccess(
      nsaReportSizes(module, /*json=*/true, printPiece, stderr)));
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}

int main(void) {
  MlirContext context = mlirContextCreateWithThreading(false);
  testHandles(context);
  testAttributes(context);
  mlirContextDestroy(context);
  testSizes();
  return 0;
}
