//===- Device.cpp - The state of the stand-in's one device ----------------===//

#include "Target/Ascend/StandIn/Device.h"

#include "nsa_stand_in.h"

#include <cstdlib>
#include <unistd.h>

using namespace nsa_stand_in;

static constexpr Chip kChips[] = {
    {"ascend910b", "Ascend910B1", true, true, 192 << 10, 48},
    {"ascend910_93", "Ascend910_9382", true, true, 192 << 10, 48},
    {"ascend950", "Ascend950PR_9599", true, false, 248 << 10, 72},
    {"ascend310p", "Ascend310P3", false, false, 256 << 10, 7}};

/// No 64-bit host maps this range, so a read of device memory there faults.
static constexpr uintptr_t kFirstAddress = uintptr_t{0x40A5} << 48;
static constexpr size_t kAlignment = 64;

thread_local bool Device::hasContext = false;
thread_local std::string Device::recentError;

static int64_t readSetting(const char *name, int64_t fallback) {
  const char *text = std::getenv(name);
  return text ? std::strtoll(text, nullptr, 10) : fallback;
}

Device::Device()
    : callsUntilFailure(readSetting("NSA_STAND_IN_FAIL_CALL", 0)),
      nextAddress(kFirstAddress),
      freeBytes(readSetting("NSA_STAND_IN_MEMORY", sysconf(_SC_PHYS_PAGES) / 2 *
                                                       sysconf(_SC_PAGESIZE))) {
  const char *name = std::getenv("NSA_STAND_IN_SOC");
  setChip(name ? name : kChips[0].name);
}

Device &Device::get() {
  static Device device;
  return device;
}

bool Device::setChip(const std::string &name) {
  for (const Chip &known : kChips) {
    if (name == known.name) {
      chip = &known;
      return true;
    }
  }
  return false;
}

int Device::call(const char *name, int failure,
                 const std::function<void(Device &)> &body,
                 const std::function<void(Device &)> &onFailure) {
  Device &device = get();
  std::lock_guard<std::mutex> lock(device.mutex);
  try {
    if (device.callsUntilFailure-- != 1) {
      body(device);
      return ACL_SUCCESS;
    }
    device.failedCall = name;
    if (onFailure)
      onFailure(device);
    recentError = "the stand-in was told to make this call fail";
    return failure;
  } catch (const Refusal &refusal) {
    ++device.refusals;
    recentError = refusal.cause;
    return refusal.status;
  } catch (const std::bad_alloc &) {
    recentError = "the host is out of memory";
    return ACL_ERROR_RT_MEMORY_ALLOCATION;
  }
}

void Device::expectContext() const {
  expect(isInitialized, ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
  expect(hasContext && deviceUsers > 0, ACL_ERROR_RT_CONTEXT_NULL,
         "this thread has not called aclrtSetDevice");
}

void *Device::allocate(size_t size) {
  expect(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
  if (size > freeBytes)
    throw Refusal{ACL_ERROR_RT_MEMORY_ALLOCATION,
                  "out of device memory: " + std::to_string(size) +
                      " bytes are needed and " + std::to_string(freeBytes) +
                      " are free"};
  auto block = std::make_shared<Block>();
  // All ones is a NaN in every float type.
  block->bytes.assign(size, static_cast<char>(0xff));
  uintptr_t address = nextAddress;
  blocks[address] = std::move(block);
  nextAddress += (size / kAlignment + 2) * kAlignment;
  freeBytes -= size;
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

void Device::free(void *address) {
  expect(address, ACL_ERROR_INVALID_PARAM, "the address is null");
  auto entry = blocks.find(reinterpret_cast<uintptr_t>(address));
  expect(entry != blocks.end(), ACL_ERROR_RT_PARAM_INVALID,
         "the address is not that of a live block");
  expect(entry->second.use_count() == 1, ACL_ERROR_RT_PARAM_INVALID,
         "queued work, or an executor, still uses the block");
  freeBytes += entry->second->bytes.size();
  blocks.erase(entry);
}

bool Device::isDeviceAddress(const void *address) const {
  return reinterpret_cast<uintptr_t>(address) >= kFirstAddress;
}

char *Device::resolve(const void *address, size_t size, Uses &uses) {
  auto start = reinterpret_cast<uintptr_t>(address);
  auto entry = blocks.upper_bound(start);
  expect(entry != blocks.begin(), ACL_ERROR_RT_PARAM_INVALID,
         "an address is not in live device memory");
  const auto &[base, block] = *--entry;
  size_t offset = start - base, capacity = block->bytes.size();
  expect(offset < capacity && size <= capacity - offset,
         ACL_ERROR_RT_PARAM_INVALID,
         "an access is not within one live block of device memory");
  uses.push_back(block);
  return block->bytes.data() + offset;
}

Stream &Device::getStream(aclrtStream handle) {
  expectContext();
  return handle ? *find<Stream>(handle, ACL_ERROR_RT_PARAM_INVALID)
                : defaultStream;
}

void Stream::drain() {
  std::vector<Task> queued;
  queued.swap(tasks);
  for (const Task &task : queued)
    task.run();
}

std::string Device::describeLiveObjects() const {
  return std::to_string(blocks.size()) + " blocks of memory and " +
         std::to_string(objects.size()) + " streams, descriptors or executors";
}

template <typename Action>
static auto withDevice(Action action) {
  std::lock_guard<std::mutex> lock(Device::get().mutex);
  return action(Device::get());
}

int nsaStandInSetChip(const char *name) {
  return withDevice([&](Device &device) { return !device.setChip(name); });
}

void nsaStandInFailCall(int64_t n) {
  withDevice([&](Device &device) {
    device.callsUntilFailure = n;
    if (n > 0)
      device.failedCall = nullptr;
  });
}

const char *nsaStandInGetFailedCall() {
  return withDevice([](Device &device) { return device.failedCall; });
}

int64_t nsaStandInCountLiveObjects() {
  return withDevice([](Device &device) { return device.countLiveObjects(); });
}

int64_t nsaStandInCountRefusals() {
  return withDevice([](Device &device) { return device.refusals; });
}
