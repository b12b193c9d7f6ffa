//===- fail-each-call.cpp - A host whose CANN calls fail in turn ----------===//
//
// Loads a library with the entry of @main of failures.mlir, and prints the name
// of each call that it made to fail.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ascend/Target/CallingConvention.h"

#include <acl/acl.h>
#include <nsa_stand_in.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <set>
#include <string>
#include <vector>

static NSAError error;

static void expect(bool condition, const char *what) {
  if (condition)
    return;
  std::printf("expected %s; the entry said: %s\n", what, error.message);
  std::exit(1);
}

template <typename T>
static NSATensor upload(const std::vector<T> &elements,
                        const std::vector<int64_t> &sizes) {
  NSATensor tensor = {nullptr, static_cast<int64_t>(sizes.size()), {}};
  std::copy_n(sizes.begin(), sizes.size(), tensor.sizes);
  size_t bytes = elements.size() * sizeof(T);
  aclrtMalloc(&tensor.data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(tensor.data, bytes, elements.data(), bytes,
              ACL_MEMCPY_HOST_TO_DEVICE);
  return tensor;
}

static void testBadArguments(NSAAscendEntry *entry) {
  NSATensor x = upload(std::vector<uint16_t>(16), {1, 1, 16});
  auto expectError = [&](NSATensor argument, const char *text) {
    expect(entry(nullptr, &argument, nullptr, &error) == 1 &&
               std::strstr(error.message, text),
           text);
  };
  expectError({x.data, 2, {1, 16}},
              "argument 0 to have rank 3, but found rank 2");
  expectError({x.data, 3, {1, 2, 8}},
              "dimension 1 of argument 0 to be 1, but found 2");
  expectError({x.data, 3, {-1, 1, 16}},
              "argument 0 has a rank or a size out of range");
  expectError({static_cast<char *>(x.data) + 2, 3, {1, 1, 16}},
              "aligned to 32 bytes");
  aclrtFree(x.data);
}

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  expect(library, "a library");
  auto *entry =
      reinterpret_cast<NSAAscendEntry *>(dlsym(library, "nsa_ascend_main"));
  expect(entry, "an entry");
  aclInit(nullptr);
  aclrtSetDevice(0);
  testBadArguments(entry);

  std::set<std::string> failedCalls;
  for (int64_t n = 1;; ++n) {
    aclrtStream stream = nullptr;
    aclrtCreateStream(&stream);
    constexpr uint16_t one = 0x3c00;
    NSATensor arguments[] = {
        upload(std::vector<uint16_t>(size_t{80} * 16, one), {80, 1, 16}),
        upload<int32_t>({32, 8, 32}, {3}), upload<int64_t>({2}, {})};
    NSATensor results[4] = {};

    nsaStandInFailCall(n);
    int32_t status = entry(stream, arguments, results, &error);
    nsaStandInFailCall(0);
    const char *failedCall = nsaStandInGetFailedCall();
    expect(status == (failedCall ? 1 : 0), "status 1 just after a failure");
    if (failedCall) {
      failedCalls.insert(failedCall);
      std::string text = std::string(": error: ") + failedCall + " failed";
      expect(std::strstr(error.message, text.c_str()), "the call's name");
      expect(std::strstr(error.message, "failures.mlir:"), "a location");
    }

    if (!failedCall) {
      // Rows of 1 and 2, repeated twice and once, and two rows of zeros.
      std::vector<uint16_t> rows(5);
      aclrtMemcpy(rows.data(), 10, results[2].data, 10,
                  ACL_MEMCPY_DEVICE_TO_HOST);
      expect(rows == std::vector<uint16_t>{one, one, 0x4000, 0, 0},
             "the right rows");
    }

    // The stand-in refuses these while any work is still queued.
    for (const NSATensor &argument : arguments)
      aclrtFree(argument.data);
    for (const NSATensor &result : results)
      if (result.data)
        aclrtFree(result.data);
    aclrtDestroyStream(stream);
    expect(nsaStandInCountRefusals() == 0, "no misuse of CANN");
    expect(nsaStandInCountLiveObjects() == 0, "no leak");
    if (!failedCall)
      break;
  }

  for (const std::string &call : failedCalls)
    std::puts(call.c_str());
  aclrtResetDevice(0);
  return aclFinalize();
}
