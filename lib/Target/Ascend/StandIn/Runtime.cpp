//===- Runtime.cpp - The stand-in's ACL runtime calls ---------------------===//

#include "Target/Ascend/StandIn/Device.h"

#include <cstring>

using namespace nsa_stand_in;

static constexpr int kFailure = ACL_ERROR_RT_INTERNAL_ERROR;

/// For a call that releases something, and does so even when made to fail.
static int release(const char *name,
                   const std::function<void(Device &)> &body) {
  return Device::call(name, kFailure, body, body);
}

aclError aclInit(const char *) {
  return Device::call(__func__, kFailure, [](Device &device) {
    expect(!device.isInitialized, ACL_ERROR_REPEAT_INITIALIZE,
           "aclInit has been called before");
    expect(device.chip, ACL_ERROR_INVALID_PARAM,
           "NSA_STAND_IN_SOC is not one of ascend910b, ascend910_93, ascend950 "
           "and ascend310p");
    device.isInitialized = true;
  });
}

aclError aclFinalize() {
  return release(__func__, [](Device &device) {
    expect(device.isInitialized, ACL_ERROR_REPEAT_FINALIZE,
           "ACL is not initialised");
    device.isInitialized = false;
    if (device.countLiveObjects() > 0)
      throw Refusal{ACL_ERROR_INVALID_PARAM,
                    "leaked " + device.describeLiveObjects()};
    expect(device.deviceUsers == 0, ACL_ERROR_INVALID_PARAM,
           "the device has not been reset");
  });
}

const char *aclGetRecentErrMsg() {
  static thread_local std::string message;
  message = std::move(Device::recentError);
  Device::recentError.clear();
  return message.empty() ? nullptr : message.c_str();
}

const char *aclrtGetSocName() {
  const Chip *chip = Device::get().chip;
  return chip ? chip->socName : nullptr;
}

//===----------------------------------------------------------------------===//
// The device and its streams
//===----------------------------------------------------------------------===//

static void expectDevice(const Device &device, int32_t id) {
  expect(device.isInitialized, ACL_ERROR_UNINITIALIZE,
         "aclInit has not been called");
  expect(id == 0, ACL_ERROR_RT_INVALID_DEVICEID, "the only device is 0");
}

aclError aclrtSetDevice(int32_t deviceId) {
  return Device::call(__func__, kFailure, [&](Device &device) {
    expectDevice(device, deviceId);
    ++device.deviceUsers;
    Device::hasContext = true;
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return release(__func__, [&](Device &device) {
    expectDevice(device, deviceId);
    expect(device.deviceUsers > 0, ACL_ERROR_RT_CONTEXT_NULL,
           "the device is not set");
    --device.deviceUsers;
  });
}

aclError aclrtCreateStream(aclrtStream *stream) {
  return Device::call(__func__, kFailure, [&](Device &device) {
    device.expectContext();
    expect(stream, ACL_ERROR_INVALID_PARAM, "the result's address is null");
    *stream = device.add(Stream());
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return release(__func__, [&](Device &device) {
    expect(device.getStream(stream).tasks.empty(), ACL_ERROR_RT_PARAM_INVALID,
           "the stream has not been synchronised");
    device.destroy<Stream>(stream, ACL_ERROR_RT_PARAM_INVALID);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return Device::call(__func__, kFailure, [&](Device &device) {
    device.getStream(stream).drain();
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy) {
  return Device::call(
      __func__, ACL_ERROR_RT_MEMORY_ALLOCATION, [&](Device &device) {
        device.expectContext();
        expect(devPtr, ACL_ERROR_INVALID_PARAM, "the result's address is null");
        *devPtr = device.allocate(size);
      });
}

aclError aclrtFree(void *devPtr) {
  return release(__func__, [&](Device &device) {
    device.expectContext();
    device.free(devPtr);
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
  return Device::call(__func__, kFailure, [&](Device &device) {
    device.expectContext();
    if (count > 0)
      planCopy(device, dst, destMax, src, count, kind).run();
  });
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src,
                          size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  return Device::call(__func__, kFailure, [&](Device &device) {
    Stream &queue = device.getStream(stream);
    if (count == 0)
      return;
    queue.tasks.push_back(planCopy(device, dst, destMax, src, count, kind));
    // With host memory that is not pinned, the call returns only when done.
    if (!device.isDeviceAddress(src) || !device.isDeviceAddress(dst))
      queue.drain();
  });
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value,
                          size_t count, aclrtStream stream) {
  return Device::call(__func__, kFailure, [&](Device &device) {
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
  });
}
