//===- Memory.cpp - The stand-in's ACL calls on memory --------------------===//

#include "Target/Ascend/StandIn/Device.h"

#include <cstring>

using namespace nsa_stand_in;

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy) {
  return Device::call(
      __func__, ACL_ERROR_RT_MEMORY_ALLOCATION, [&](Device &device) {
        device.expectContext();
        expect(devPtr, ACL_ERROR_INVALID_PARAM, "the result's address is null");
        *devPtr = device.allocate(size);
      });
}

aclError aclrtFree(void *devPtr) {
  return Device::release(__func__, kRuntimeFailure, [&](Device &device) {
    device.expectContext();
    device.free(devPtr);
  });
}

aclError aclrtMallocHost(void **hostPtr, size_t size) {
  return Device::call(__func__, ACL_ERROR_RT_MEMORY_ALLOCATION,
                      [&](Device &device) {
                        device.expectContext();
                        expect(hostPtr, ACL_ERROR_INVALID_PARAM,
                               "the result's address is null");
                        *hostPtr = device.allocatePinned(size);
                      });
}

aclError aclrtFreeHost(void *hostPtr) {
  return Device::release(__func__, kRuntimeFailure, [&](Device &device) {
    device.expectContext();
    device.freePinned(hostPtr);
  });
}

static Stream::Task planCopy(Device &device, void *dst, size_t destMax,
                             const void *src, size_t count,
                             aclrtMemcpyKind kind) {
  expect(dst && src, ACL_ERROR_INVALID_PARAM, "an address is null");
  expect(count <= destMax, ACL_ERROR_RT_PARAM_INVALID,
         "the count exceeds the size of the destination");
  bool fromDevice = device.isDeviceAddress(src);
  bool toDevice = device.isDeviceAddress(dst);
  expect(kind == ACL_MEMCPY_DEFAULT || kind == 2 * fromDevice + toDevice,
         ACL_ERROR_RT_PARAM_INVALID,
         "the kind of copy does not match where the addresses lie");
  auto from = reinterpret_cast<uintptr_t>(src);
  auto to = reinterpret_cast<uintptr_t>(dst);
  expect((from < to ? to - from : from - to) >= count,
         ACL_ERROR_RT_PARAM_INVALID, "the source and the destination overlap");

  Uses uses;
  const void *source = fromDevice ? device.resolve(src, count, uses) : src;
  void *target = toDevice ? device.resolve(dst, destMax, uses) : dst;
  return {[=] { std::memcpy(target, source, count); }, std::move(uses)};
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                     aclrtMemcpyKind kind) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    device.expectContext();
    if (count == 0)
      return;
    planCopy(device, dst, destMax, src, count, kind).run();
    ++device.counters.waits;
  });
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src,
                          size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    Stream &queue = device.getStream(stream);
    if (count == 0)
      return;
    Stream::Task task = planCopy(device, dst, destMax, src, count, kind);
    bool toDevice = device.isDeviceAddress(dst);
    bool fromDevice = device.isDeviceAddress(src);
    expect(toDevice || fromDevice, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
           "a stream does not copy within the host");
    auto bits =
        reinterpret_cast<uintptr_t>(dst) | reinterpret_cast<uintptr_t>(src);
    expect(!toDevice || !fromDevice || bits % kAlignment == 0,
           ACL_ERROR_RT_PARAM_INVALID,
           "a copy within the device is not aligned to 64 bytes");
    // With host memory that is not pinned, the call returns only when done.
    bool waits = !(toDevice && fromDevice) &&
                 !device.usePinned(toDevice ? src : dst, count, task.uses);
    queue.tasks.push_back(std::move(task));
    ++device.counters.copies;
    device.counters.waits += waits;
    if (waits)
      queue.drain();
  });
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value,
                          size_t count, aclrtStream stream) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    Stream &queue = device.getStream(stream);
    if (count == 0)
      return;
    expect(devPtr, ACL_ERROR_INVALID_PARAM, "the address is null");
    expect(count <= maxCount, ACL_ERROR_RT_PARAM_INVALID,
           "the count exceeds the size of the destination");
    Uses uses;
    char *target = device.resolve(devPtr, maxCount, uses);
    queue.tasks.push_back(
        {[=] { std::memset(target, value, count); }, std::move(uses)});
    ++device.counters.copies;
  });
}
