//===- dlpack.c - Who owns and who may write a tensor ---------------------===//

// REQUIRES: dlpack
// RUN: nsa-capi-dlpack-test | FileCheck %s

#undef NDEBUG
#include "Dialect/NSA/CAPI/Runtime.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static const char *const source =
    "!m = tensor<?x?xi32>\n"
    "!v = tensor<i32>\n"
    "func.func @cube(%x: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {\n"
    "  return %x : tensor<?x?x?xi32>\n"
    "}\n"
    "func.func @kept(%x: !m, %v: !v) -> !m {\n"
    "  %y = nsa.fill_diagonal_v2 %x, %v : (!m, !v) -> !m\n"
    "  return %y : !m\n"
    "}\n"
    "func.func @donated(%x: !m {nsa.donated}, %v: !v) -> !m {\n"
    "  %y = nsa.fill_diagonal_v2 %x, %v : (!m, !v) -> !m\n"
    "  return %y : !m\n"
    "}\n"
    "func.func @caller(%x: !m, %v: !v) -> !m {\n"
    "  %y = call @donated(%x, %v) : (!m, !v) -> !m\n"
    "  return %y : !m\n"
    "}\n"
    "func.func @history(%x: !m {nsa.donated}, %v: !v) -> (!m, !m, !m) {\n"
    "  %y = nsa.fill_diagonal_v2 %x, %v : (!m, !v) -> !m\n"
    "  return %x, %y, %y : !m, !m, !m\n"
    "}";

static NSAExecutable *executable;
static int64_t square[] = {2, 2};
static int32_t nine = 9;
static const int32_t plain[] = {1, 2, 3, 4}, filled[] = {9, 2, 3, 9};

static DLTensor integers(void *data, int rank, int64_t *shape) {
  return (DLTensor){data, {kDLCPU, 0}, rank, {kDLInt, 32, 1}, shape, NULL, 0};
}

static int holds(const void *data, const int32_t *expected) {
  return memcmp(data, expected, sizeof(plain)) == 0;
}

/// Gives null after printing an error.
static DLManagedTensorVersioned *fill(const char *function, DLTensor x,
                                      int32_t *value) {
  DLTensor arguments[] = {x, integers(value, 0, NULL)};
  DLManagedTensorVersioned *result;
  NSAStatus *status = nsaExecutableCallVersioned(executable, function,
                                                 arguments, 2, &result, 1);
  assert(!status != !result);
  if (status)
    puts(nsaStatusGetMessage(status));
  nsaStatusDestroy(status);
  return result;
}

static void testStrides(void) {
  int32_t data[24] = {0};
  DLTensor x = integers(data, 3, (int64_t[]){2, 3, 4});
  const int64_t strides[] = {12, 4, 1};
  DLManagedTensor *old;
  DLManagedTensorVersioned *versioned;
  assert(!nsaExecutableCall(executable, "cube", &x, 1, &old, 1));
  assert(!nsaExecutableCallVersioned(executable, "cube", &x, 1, &versioned, 1));
  assert(memcmp(old->dl_tensor.strides, strides, sizeof(strides)) == 0);
  assert(memcmp(versioned->dl_tensor.strides, strides, sizeof(strides)) == 0);
  // No flag is set, so a result is not read-only.
  assert(versioned->version.major == 1 && versioned->flags == 0);
  assert(old->dl_tensor.data != data && versioned->dl_tensor.data != data);
  old->deleter(old);
  versioned->deleter(versioned);

  x.shape[1] = 0;
  assert(!nsaExecutableCall(executable, "cube", &x, 1, &old, 1));
  assert(old->dl_tensor.shape[1] == 0 && old->dl_tensor.strides);
  old->deleter(old);
}

static void testResultAsArgument(void) {
  int32_t data[] = {1, 2, 3, 4}, five = 5;
  DLManagedTensorVersioned *first =
      fill("kept", integers(data, 2, square), &five);
  DLManagedTensorVersioned *second = fill("kept", first->dl_tensor, &nine);
  assert(holds(first->dl_tensor.data, (int32_t[]){5, 2, 3, 5}));
  assert(holds(second->dl_tensor.data, filled));
  second->deleter(second);

  // The view's deleter leaves the memory to its owner.
  DLManagedTensorVersioned *view = fill("donated", first->dl_tensor, &nine);
  assert(view->dl_tensor.data == first->dl_tensor.data);
  view->deleter(view);
  assert(holds(first->dl_tensor.data, filled));
  first->deleter(first);
}

/// A write would end the program. A callee's mark gives no right to the
/// arguments of its caller.
static void testReadOnlyMemory(void) {
  void *page = mmap(NULL, sizeof(plain), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, plain, sizeof(plain));
  assert(mprotect(page, sizeof(plain), PROT_READ) == 0);
  const char *functions[] = {"kept", "caller"};
  for (int index = 0; index < 2; ++index) {
    DLManagedTensorVersioned *y =
        fill(functions[index], integers(page, 2, square), &nine);
    assert(holds(y->dl_tensor.data, filled));
    y->deleter(y);
  }
  munmap(page, sizeof(plain));
}

static void testInPlace(void) {
  int32_t data[] = {0, 1, 2, 3, 4, 9};
  DLTensor x = integers(data, 2, square);
  x.byte_offset = sizeof(int32_t);
  // The value touches the matrix, but does not overlap it.
  DLManagedTensorVersioned *y = fill("donated", x, &data[5]);
  assert((char *)y->dl_tensor.data + y->dl_tensor.byte_offset ==
         (char *)&data[1]);
  assert(data[0] == 0 && holds(&data[1], filled));
  y->deleter(y);

  y = fill("donated", integers(NULL, 2, (int64_t[]){0, 3}), &nine);
  assert(y->dl_tensor.shape[0] == 0 && y->dl_tensor.shape[1] == 3);
  y->deleter(y);
}

/// The call updates its dense copy, which the result then owns.
static void testStridedDonation(void) {
  int32_t data[] = {1, 3, 2, 4};
  DLTensor x = integers(data, 2, square);
  x.strides = (int64_t[]){1, 2};
  DLManagedTensorVersioned *y = fill("donated", x, &nine);
  assert(holds(y->dl_tensor.data, filled));
  assert(holds(data, (int32_t[]){1, 3, 2, 4}));
  y->deleter(y);
}

static void testOldValueStillUsed(void) {
  int32_t data[] = {1, 2, 3, 4};
  DLTensor arguments[] = {integers(data, 2, square), integers(&nine, 0, NULL)};
  DLManagedTensor *results[3];
  assert(!nsaExecutableCall(executable, "history", arguments, 2, results, 3));
  assert(results[1]->dl_tensor.data != results[2]->dl_tensor.data);
  for (int index = 0; index < 3; ++index) {
    assert(holds(results[index]->dl_tensor.data, index ? filled : plain));
    results[index]->deleter(results[index]);
  }
}

static void testOverlap(void) {
  int32_t data[] = {1, 2, 3, 4};
  DLTensor x = integers(data, 2, square);
  // CHECK-COUNT-2: argument 0 of @donated is donated, but overlaps argument 1
  assert(!fill("donated", x, &data[0]));
  assert(!fill("donated", x, &data[3]));
  assert(holds(data, plain));

  DLManagedTensorVersioned *y = fill("kept", x, &data[1]);
  assert(holds(y->dl_tensor.data, (int32_t[]){2, 2, 3, 2}));
  y->deleter(y);
}

int main(void) {
  assert(!nsaExecutableCompile(source, strlen(source), NULL, &executable));
  testStrides();
  testResultAsArgument();
  testReadOnlyMemory();
  testInPlace();
  testStridedDonation();
  testOldValueStillUsed();
  testOverlap();
  nsaExecutableDestroy(executable);
  return 0;
}
