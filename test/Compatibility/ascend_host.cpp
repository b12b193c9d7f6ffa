//===- ascend_host.cpp - Calls Ascend host code through the old header ----===//

#include "Dialect/Ascend/Target/CallingConvention.h"
#include "acl/acl.h"

#include <cstdio>

extern "C" NSAAscendEntry nsa_ascend_main;

static void *upload(const void *data, size_t bytes) {
  void *block = nullptr;
  aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(block, bytes, data, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  return block;
}

static void repeat(aclrtStream stream, int32_t firstCount) {
  float feeds[] = {1, 2};
  int32_t times[] = {firstCount, 1};
  NSATensor arguments[] = {{upload(feeds, sizeof feeds), 2, {2, 1}},
                           {upload(times, sizeof times), 1, {2}}};
  NSATensor result;
  NSAError error;
  if (nsa_ascend_main(stream, arguments, &result, &error) == 0) {
    float y[4];
    aclrtMemcpy(y, sizeof y, result.data, sizeof y, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
    aclrtFree(result.data);
  } else {
    std::printf("%s\n", error.message);
  }
  for (const NSATensor &argument : arguments)
    aclrtFree(argument.data);
}

int main() {
  aclrtStream stream = nullptr;
  if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream))
    return 1;
  repeat(stream, /*firstCount=*/2);
  repeat(stream, /*firstCount=*/9); // More rows than the result has.
  return aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize();
}
