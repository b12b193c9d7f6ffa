//===- Runtime.cpp - The stand-in's ACL runtime calls ---------------------===//

#include "Target/Ascend/StandIn/Device.h"

using namespace nsa_stand_in;

aclError aclInit(const char *) {
  return Device::call(__func__, kRuntimeFailure, [](Device &device) {
    expect(!device.isInitialized, ACL_ERROR_REPEAT_INITIALIZE,
           "aclInit has been called before");
    expect(device.chip.has_value(), ACL_ERROR_INVALID_PARAM,
           "NSA_STAND_IN_SOC is not one of ascend910b, ascend910_93, ascend950 "
           "and ascend310p, nor the full name of such a chip");
    device.isInitialized = true;
  });
}

aclError aclFinalize() {
  return Device::release(__func__, kRuntimeFailure, [](Device &device) {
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
  const std::optional<Chip> &chip = Device::get().chip;
  return chip ? chip->socName.c_str() : nullptr;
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
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    expectDevice(device, deviceId);
    ++device.deviceUsers;
    Device::hasContext = true;
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return Device::release(__func__, kRuntimeFailure, [&](Device &device) {
    expectDevice(device, deviceId);
    expect(device.deviceUsers > 0, ACL_ERROR_RT_CONTEXT_NULL,
           "the device is not set");
    --device.deviceUsers;
  });
}

aclError aclrtCreateStream(aclrtStream *stream) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    device.expectContext();
    expect(stream, ACL_ERROR_INVALID_PARAM, "the result's address is null");
    *stream = device.add(Stream());
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return Device::release(__func__, kRuntimeFailure, [&](Device &device) {
    expect(device.getStream(stream).tasks.empty(), ACL_ERROR_RT_PARAM_INVALID,
           "the stream has not been synchronised");
    device.destroy<Stream>(stream, ACL_ERROR_RT_PARAM_INVALID);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    ++device.counters.waits;
    device.getStream(stream).drain();
  });
}

//===----------------------------------------------------------------------===//
// Events
//===----------------------------------------------------------------------===//

namespace {
struct Event : Object {
  aclrtStream stream = nullptr;
  /// Belongs to an empty task, and so lives until the stream has passed that.
  std::weak_ptr<Object> marker;
};
} // namespace

aclError aclrtCreateEvent(aclrtEvent *event) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    device.expectContext();
    expect(event, ACL_ERROR_INVALID_PARAM, "the result's address is null");
    *event = device.add(Event());
  });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return Device::release(__func__, kRuntimeFailure, [&](Device &device) {
    device.destroy<Event>(event, ACL_ERROR_RT_PARAM_INVALID);
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    auto record = device.find<Event>(event, ACL_ERROR_RT_PARAM_INVALID);
    expect(record->marker.expired(), ACL_ERROR_RT_PARAM_INVALID,
           "the stream has not yet passed the event's last record");
    auto marker = std::make_shared<Object>();
    device.getStream(stream).tasks.push_back({[] {}, {marker}});
    record->stream = stream;
    record->marker = marker;
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event,
                               aclrtEventRecordedStatus *status) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    expect(status, ACL_ERROR_INVALID_PARAM, "the result's address is null");
    auto record = device.find<Event>(event, ACL_ERROR_RT_PARAM_INVALID);
    *status = record->marker.expired() ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                       : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return Device::call(__func__, kRuntimeFailure, [&](Device &device) {
    auto record = device.find<Event>(event, ACL_ERROR_RT_PARAM_INVALID);
    ++device.counters.waits;
    if (std::shared_ptr<Object> marker = record->marker.lock())
      device.getStream(record->stream).drain(marker.get());
  });
}
