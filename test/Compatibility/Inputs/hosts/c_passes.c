//===- c_passes.c - Runs shape inference from C ---------------------------===//

#include "Dialect/NSA/CAPI/Dialects.h"
#include "mlir-c/Pass.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const source =
    "func.func @main(%dy: tensor<1x8xf32>, %x: tensor<4x8xf32>)\n"
    "    -> tensor<*xf32> {\n"
    "  %dx = nsa.gelu_grad_v2 %dy, %x\n"
    "      : (tensor<1x8xf32>, tensor<4x8xf32>) -> tensor<*xf32>\n"
    "  return %dx : tensor<*xf32>\n"
    "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static bool inferShapes(MlirContext context, MlirOperation module) {
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirStringRef pipeline =
      mlirStringRefCreateFromCString("builtin.module(nsa-infer-shapes)");
  bool succeeded =
      mlirLogicalResultIsSuccess(
          mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes),
                                pipeline, print, stderr)) &&
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, module));
  mlirPassManagerDestroy(passes);
  return succeeded;
}

int main(void) {
  nsaRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  nsaRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);

  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(source));
  bool succeeded = !mlirModuleIsNull(module) &&
                   inferShapes(context, mlirModuleGetOperation(module));
  if (succeeded)
    mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
