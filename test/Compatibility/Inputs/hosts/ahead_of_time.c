//===- ahead_of_time.c - Calls an object file from nsa-run ----------------===//
//
// nsa-run model.mlir --emit-object=model.o
// cc ahead_of_time.c model.o -I PREFIX/include -lomp -lm
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/CPU/CallingConvention.h"

#include <stdio.h>
#include <stdlib.h>

NSAEntry nsa_compress; // NOLINT(readability-identifier-naming)

static void compress(int64_t lastEnd) {
  float x[] = {1, 2, 3, 4, 5, 6, 7};
  float w[] = {1, 10};
  int64_t ends[] = {4, lastEnd};
  NSATensor arguments[] = {{x, 3, {7, 1, 1}}, {w, 2, {2, 1}}, {ends, 1, {2}}};

  NSATensor y;
  NSAError error;
  if (nsa_compress(arguments, &y, &error) != 0) {
    printf("%s\n", error.message);
    return;
  }
  for (int64_t row = 0; row < y.sizes[0]; ++row)
    printf("%g\n", ((float *)y.data)[row]);
  free(y.data);
}

int main(void) {
  compress(/*lastEnd=*/7);
  compress(/*lastEnd=*/9); // Past the last token.
  return EXIT_SUCCESS;
}
