//===- c_runtime.c - Compiles and calls a function from C -----------------===//

#include "Dialect/NSA/CAPI/Runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const source =
    "func.func @main(%feeds: tensor<?xf32>, %times: tensor<?xi32>)\n"
    "    -> tensor<4xf32> {\n"
    "  %y = nsa.feeds_repeat %feeds, %times output_size(4)\n"
    "      : (tensor<?xf32>, tensor<?xi32>) -> tensor<4xf32>\n"
    "  return %y : tensor<4xf32>\n"
    "}";

static int failed(NSAStatus *status) {
  if (!status)
    return 0;
  printf("%s\n", nsaStatusGetMessage(status));
  nsaStatusDestroy(status);
  return 1;
}

static void repeat(const NSAExecutable *executable, int32_t *times) {
  float feeds[] = {1.5f, 2.5f};
  int64_t shape[] = {2};
  DLTensor arguments[] = {
      {feeds, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0},
      {times, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, shape, NULL, 0}};

  DLManagedTensor *result;
  if (failed(nsaExecutableCall(executable, "main", arguments, 2, &result, 1)))
    return;
  const float *y = result->dl_tensor.data;
  printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  result->deleter(result);
}

int main(void) {
  NSAExecutable *executable;
  if (failed(nsaExecutableCompile(source, strlen(source), NULL, &executable)))
    return EXIT_FAILURE;
  repeat(executable, (int32_t[]){2, 1});
  repeat(executable, (int32_t[]){2, 3}); // One row too many.
  nsaExecutableDestroy(executable);
  return EXIT_SUCCESS;
}
