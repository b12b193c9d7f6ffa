//===- Device.cpp - The state of the stand-in's one device ----------------===//

#include "Target/Ascend/StandIn/Device.h"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>

using namespace nsa_stand_in;

/// No 64-bit host maps this range, so a read of device memory there faults.
static constexpr uintptr_t kFirstAddress = uintptr_t{0x40A5} << 48;

thread_local bool Device::hasContext = false;
thread_local std::string Device::recentError;

static int64_t readSetting(const char *name, int64_t fallback) {
  const char *text = std::getenv(name);
  return text ? std::strtoll(text, nullptr, 10) : fallback;
}

Device::Device()
    : callsUntilFailure(readSetting("NSA_STAND_IN_FAIL_CALL", 0)),
      nextAddress(kFirstAddress),
      capacity(readSetting("NSA_STAND_IN_MEMORY", sysconf(_SC_PHYS_PAGES) / 2 *
                                                      sysconf(_SC_PAGESIZE))) {
  const char *name = std::getenv("NSA_STAND_IN_SOC");
  chip = Chip::find(name ? name : "ascend910b");
}

Device &Device::get() {
  static Device device;
  return device;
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

using Blocks = std::map<uintptr_t, std::shared_ptr<Block>>;

static std::shared_ptr<Block> makeBlock(size_t size, size_t room) {
  expect(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
  auto block = std::make_shared<Block>();
  block->bytes.assign(room, kPoison);
  block->size = size;
  return block;
}

/// Returns the size of the block.
static size_t eraseBlock(Blocks &blocks, const void *address) {
  expect(address, ACL_ERROR_INVALID_PARAM, "the address is null");
  auto entry = blocks.find(reinterpret_cast<uintptr_t>(address));
  expect(entry != blocks.end(), ACL_ERROR_RT_PARAM_INVALID,
         "the address is not that of a live block");
  expect(entry->second.use_count() == 1, ACL_ERROR_RT_PARAM_INVALID,
         "queued work, or an executor, still uses the block");
  return blocks.extract(entry).mapped()->size;
}

/// The storage at `address`, or null if no block has it.
static char *useBlock(const Blocks &blocks, const void *address, size_t size,
                      Uses &uses) {
  auto start = reinterpret_cast<uintptr_t>(address);
  auto entry = blocks.upper_bound(start);
  if (entry == blocks.begin())
    return nullptr;
  const auto &[base, block] = *--entry;
  size_t offset = start - base;
  if (offset >= block->size)
    return nullptr;
  expect(size <= block->size - offset, ACL_ERROR_RT_PARAM_INVALID,
         "an access is not within one live block of memory");
  uses.push_back(block);
  return block->bytes.data() + offset;
}

void *Device::allocate(size_t size) {
  if (size_t freeBytes = capacity - usedBytes; size > freeBytes)
    throw Refusal{ACL_ERROR_RT_MEMORY_ALLOCATION,
                  "out of device memory: " + std::to_string(size) +
                      " bytes are needed and " + std::to_string(freeBytes) +
                      " are free"};
  auto bytes = static_cast<int64_t>(size);
  uintptr_t address = nextAddress;
  blocks[address] = makeBlock(size, chip->getRoom(bytes));
  nextAddress += (size / kAlignment + 2) * kAlignment;
  usedBytes += bytes;
  ++counters.allocations;
  counters.allocatedBytes += bytes;
  counters.peakBytes = std::max(counters.peakBytes, usedBytes);
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

void Device::free(void *address) {
  usedBytes -= static_cast<int64_t>(eraseBlock(blocks, address));
}

bool Device::isDeviceAddress(const void *address) const {
  return reinterpret_cast<uintptr_t>(address) >= kFirstAddress;
}

char *Device::resolve(const void *address, size_t size, Uses &uses) {
  char *storage = useBlock(blocks, address, size, uses);
  expect(storage, ACL_ERROR_RT_PARAM_INVALID,
         "an address is not in live device memory");
  return storage;
}

void *Device::allocatePinned(size_t size) {
  expect(size < PTRDIFF_MAX - kAlignment, ACL_ERROR_RT_MEMORY_ALLOCATION,
         "the host is out of memory");
  std::shared_ptr<Block> block = makeBlock(size, size + kAlignment);
  void *address = block->bytes.data();
  size_t room = block->bytes.size();
  std::align(kAlignment, size, address, room);
  pinnedBlocks[reinterpret_cast<uintptr_t>(address)] = std::move(block);
  return address;
}

void Device::freePinned(void *address) { eraseBlock(pinnedBlocks, address); }

bool Device::usePinned(const void *address, size_t size, Uses &uses) {
  return useBlock(pinnedBlocks, address, size, uses);
}

Stream &Device::getStream(aclrtStream handle) {
  expectContext();
  return handle ? *find<Stream>(handle, ACL_ERROR_RT_PARAM_INVALID)
                : defaultStream;
}

void Stream::drain(const Object *last) {
  std::deque<Task> queued;
  queued.swap(tasks);
  for (bool isDone = false; !isDone && !queued.empty(); queued.pop_front()) {
    const Task &task = queued.front();
    task.run();
    isDone = !task.uses.empty() && task.uses.front().get() == last;
  }
  queued.swap(tasks);
}

std::string Device::describeLiveObjects() const {
  return std::to_string(blocks.size() + pinnedBlocks.size()) +
         " blocks of memory and " + std::to_string(objects.size()) +
         " streams, descriptors or executors";
}

void Device::resetCounters() {
  counters = {};
  counters.peakBytes = usedBytes;
}

template <typename Action>
static auto withDevice(Action action) {
  std::lock_guard<std::mutex> lock(Device::get().mutex);
  return action(Device::get());
}

int nsaStandInSetChip(const char *name) {
  std::optional<Chip> chip = Chip::find(name);
  if (chip)
    withDevice([&](Device &device) { device.chip = chip; });
  return !chip;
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

NSAStandInCounters nsaStandInGetCounters() {
  return withDevice([](Device &device) { return device.counters; });
}

void nsaStandInResetCounters() {
  withDevice([](Device &device) { device.resetCounters(); });
}
