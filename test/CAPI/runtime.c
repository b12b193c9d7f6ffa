//===- runtime.c - The run-time API from C --------------------------------===//

// REQUIRES: dlpack
// RUN: nsa-capi-runtime-test | FileCheck %s

#undef NDEBUG
#include "Dialect/NSA/CAPI/Runtime.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *const source =
    "func.func @fill(%x: tensor<?x?xi32>, %v: tensor<i32>) -> tensor<*xi32> {\n"
    "  %y = nsa.fill_diagonal_v2 %x, %v\n"
    "      : (tensor<?x?xi32>, tensor<i32>) -> tensor<*xi32>\n"
    "  return %y : tensor<*xi32>\n"
    "}\n"
    "func.func @first(%x: tensor<?xi32>) -> i32 {\n"
    "  %zero = arith.constant 0 : index\n"
    "  %first = tensor.extract %x[%zero] : tensor<?xi32>\n"
    "  return %first : i32\n"
    "}";

static DLTensor integers(void *data, int rank, int64_t *shape) {
  return (DLTensor){data, {kDLCPU, 0}, rank, {kDLInt, 32, 1}, shape, NULL, 0};
}

static void printFailure(NSAStatus *status) {
  assert(status);
  printf("%s\n", nsaStatusGetMessage(status));
  nsaStatusDestroy(status);
}

static NSAExecutable *compile(const NSACompileOptions *options) {
  NSAExecutable *executable;
  NSAStatus *status =
      nsaExecutableCompile(source, strlen(source), options, &executable);
  if (status)
    printFailure(status);
  return executable;
}

/// Fills the diagonal of `x` with 0, and prints the result or the error.
static void fill(const NSAExecutable *executable, DLTensor x) {
  int32_t zero = 0;
  DLTensor arguments[] = {x, integers(&zero, 0, NULL)};
  DLManagedTensor *result;
  NSAStatus *status =
      nsaExecutableCall(executable, "fill", arguments, 2, &result, 1);
  if (status) {
    assert(!result);
    printFailure(status);
    return;
  }
  DLTensor y = result->dl_tensor;
  assert(y.ndim == 2 && y.dtype.code == kDLInt && y.dtype.bits == 32);
  printf("%dx%d:", (int)y.shape[0], (int)y.shape[1]);
  for (int64_t index = 0; index < y.shape[0] * y.shape[1]; ++index)
    printf(" %d", ((int32_t *)y.data)[index]);
  printf("\n");
  result->deleter(result);
}

static void testLayouts(const NSAExecutable *executable) {
  int32_t data[] = {1, 2, 3, 4, 5, 6};
  DLTensor x = integers(data, 2, (int64_t[]){2, 3});
  // CHECK: 2x3: 0 2 3 4 0 6
  fill(executable, x);
  assert(data[0] == 1);

  // CHECK-NEXT: 2x3: 0 4 2 5 0 1
  DLTensor reversedColumns = x;
  reversedColumns.strides = (int64_t[]){-1, -2};
  reversedColumns.byte_offset = 5 * sizeof(int32_t);
  fill(executable, reversedColumns);

  // CHECK-NEXT: 2x3: 0 2 3 4 0 6
  _Alignas(int32_t) char unaligned[1 + sizeof(data)];
  memcpy(unaligned + 1, data, sizeof(data));
  fill(executable, integers(unaligned + 1, 2, x.shape));

  // CHECK-NEXT: 0x3:{{$}}
  fill(executable, integers(NULL, 2, (int64_t[]){0, 3}));
}

static void testBadCalls(const NSAExecutable *executable) {
  int32_t data[4] = {0};
  DLTensor x = integers(data, 2, (int64_t[]){2, 2}), bad = x;
  // CHECK-NEXT: argument 0 of @fill must be tensor<?x?xi32>, but it is 2x2xf32
  bad.dtype.code = kDLFloat;
  fill(executable, bad);
  // CHECK-NEXT: argument 0 {{.*}} type code 5, of 32 bits and 1 lanes
  bad.dtype.code = kDLComplex;
  fill(executable, bad);
  // CHECK-NEXT: argument 0 {{.*}} not in the CPU's memory
  bad = x;
  bad.device.device_type = kDLCUDA;
  fill(executable, bad);
  // CHECK-NEXT: argument 0 {{.*}} it is 2xi32
  fill(executable, integers(data, 1, x.shape));
  // CHECK-NEXT: argument 0 {{.*}} negative
  fill(executable, integers(data, 2, (int64_t[]){-2, 2}));
  // CHECK-NEXT: argument 0 {{.*}} its data is null
  fill(executable, integers(NULL, 2, x.shape));

  DLManagedTensor *result;
  // CHECK-NEXT: the number of arguments of @fill is 2, but got 1
  printFailure(nsaExecutableCall(executable, "fill", &x, 1, &result, 1));
  // CHECK-NEXT: no function @main; choose one of @fill, @first
  printFailure(nsaExecutableCall(executable, NULL, &x, 1, &result, 1));
  // CHECK-NEXT: the executable is null
  printFailure(nsaExecutableCall(NULL, NULL, &x, 1, &result, 1));
}

/// The input is 1 GiB that was never written, so a copy would show.
static void testNoCopy(const NSAExecutable *executable) {
  int64_t size = 1 << 28, stride = 1;
  DLTensor x = integers(calloc(size, sizeof(int32_t)), 1, &size);
  x.strides = &stride;
  struct rusage before, after;
  DLManagedTensor *result;
  getrusage(RUSAGE_SELF, &before);
  NSAStatus *status = nsaExecutableCall(executable, "first", &x, 1, &result, 1);
  getrusage(RUSAGE_SELF, &after);
  assert(!status && result->dl_tensor.ndim == 0);
  assert(after.ru_maxrss - before.ru_maxrss < 100 << 10);
  result->deleter(result);
  free(x.data);
}

/// Calls often, on a matrix that is large enough for a parallel loop.
static void *callOften(void *executable) {
  enum { Side = 700, Size = Side * Side };
  int32_t *x = calloc(Size, sizeof(int32_t));
  for (int32_t value = 1; value <= 20; ++value) {
    DLTensor arguments[] = {integers(x, 2, (int64_t[]){Side, Side}),
                            integers(&value, 0, NULL)};
    DLManagedTensor *result;
    NSAStatus *status =
        nsaExecutableCall(executable, "fill", arguments, 2, &result, 1);
    assert(!status);
    const int32_t *y = result->dl_tensor.data;
    for (int index = 0; index < Size; ++index)
      assert(y[index] == (index % (Side + 1) ? 0 : value));
    result->deleter(result);
  }
  free(x);
  return NULL;
}

static void *compileAndCall(void *unused) {
  NSAExecutable *executable = compile(NULL);
  callOften(executable);
  nsaExecutableDestroy(executable);
  return NULL;
}

static void testThreads(NSAExecutable *executable) {
  pthread_t threads[6];
  for (int index = 0; index < 6; ++index)
    pthread_create(&threads[index], NULL,
                   index < 2 ? compileAndCall : callOften, executable);
  for (int index = 0; index < 6; ++index)
    pthread_join(threads[index], NULL);
}

static void testOptions(void) {
  int32_t data[] = {1, 2, 3};
  DLTensor examples[] = {integers(NULL, 2, (int64_t[]){1, 3}),
                         integers(NULL, 0, NULL)};
  NSAExecutable *executable =
      compile(&(NSACompileOptions){.function = "fill",
                                   .exampleArguments = examples,
                                   .numExampleArguments = 2});
  // CHECK-NEXT: 1x3: 0 2 3
  fill(executable, integers(data, 2, examples[0].shape));
  // CHECK-NEXT: must be tensor<1x3xi32>, but it is 3x1xi32
  fill(executable, integers(data, 2, (int64_t[]){3, 1}));
  nsaExecutableDestroy(executable);

  // CHECK-NEXT: unknown CPU 'abacus'
  executable = compile(&(NSACompileOptions){.cpu = "abacus"});
  assert(!executable);
  // CHECK-NEXT: model.mlir:1:1: error: {{.*}}nsa.nothing
  printFailure(nsaExecutableCompile(
      "nsa.nothing", 11, &(NSACompileOptions){.sourceName = "model.mlir"},
      &executable));
}

int main(void) {
  NSAExecutable *executable = compile(&(NSACompileOptions){.threads = 2});
  testLayouts(executable);
  testBadCalls(executable);
  testNoCopy(executable);
  testThreads(executable);
  nsaExecutableDestroy(executable);
  testOptions();
  return 0;
}
