//===- Device.h - The state of the stand-in's one device --------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_DEVICE_H
#define LIB_TARGET_ASCEND_STANDIN_DEVICE_H

#include "Target/Ascend/StandIn/Chip.h"
#include "Target/Ascend/StandIn/Refusal.h"
#include "acl/acl.h"
#include "nsa_stand_in.h"

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace nsa_stand_in {

/// The status of a runtime call that is made to fail.
constexpr int kRuntimeFailure = ACL_ERROR_RT_INTERNAL_ERROR;
/// Each piece of memory starts on a multiple of this.
constexpr uintptr_t kAlignment = 64;
/// The bytes of memory that holds nothing. All ones is a NaN in every float.
constexpr char kPoison = static_cast<char>(0xff);

/// Whatever the caller creates and must destroy. Queued work shares the
/// ownership of what it needs, which is how a use is seen.
struct Object {
  virtual ~Object() = default;
};
using Uses = std::vector<std::shared_ptr<Object>>;

struct Block : Object {
  /// The `size` bytes that were asked for, and the spare ones after them.
  std::vector<char> bytes;
  size_t size;
};

struct Stream : Object {
  struct Task {
    std::function<void()> run;
    Uses uses;
  };
  /// Does the queued work, or only that up to and with `last`. The first fault
  /// drops the rest.
  void drain(const Object *last = nullptr);

  std::deque<Task> tasks;
};

class Device {
public:
  static Device &get();

  /// Runs the `body` of the call `name` and returns its status. If the call is
  /// the one to fail, it returns `failure` and runs `onFailure` instead.
  static int call(const char *name, int failure,
                  const std::function<void(Device &)> &body,
                  const std::function<void(Device &)> &onFailure = nullptr);
  /// For a call that releases something, and does so even when made to fail.
  static int release(const char *name, int failure,
                     const std::function<void(Device &)> &body) {
    return call(name, failure, body, body);
  }

  /// Requires that the calling thread has set the device.
  void expectContext() const;

  /// \name Device memory
  /// Its addresses are never valid on the host, and are never used again.
  /// @{
  void *allocate(size_t size);
  void free(void *address);
  bool isDeviceAddress(const void *address) const;
  /// The storage of `size` bytes at `address`. Adds their block to `uses`.
  char *resolve(const void *address, size_t size, Uses &uses);
  /// @}

  /// \name Pinned host memory
  /// @{
  void *allocatePinned(size_t size);
  void freePinned(void *address);
  /// If `address` is pinned, adds the block of `size` bytes there to `uses`.
  bool usePinned(const void *address, size_t size, Uses &uses);
  /// @}

  /// \name Streams, descriptors and executors
  /// @{
  template <typename T>
  T *add(T object) {
    auto owned = std::make_shared<T>(std::move(object));
    objects[owned.get()] = owned;
    return owned.get();
  }
  template <typename T>
  std::shared_ptr<T> find(const void *handle, int status) {
    auto entry = objects.find(handle);
    auto object = entry == objects.end()
                      ? nullptr
                      : std::dynamic_pointer_cast<T>(entry->second);
    expect(object != nullptr, status,
           "a handle was never created, or is already destroyed or used up");
    return object;
  }
  template <typename T>
  void destroy(const void *handle, int status) {
    // The table holds one reference, and the result of `find` another.
    expect(find<T>(handle, status).use_count() == 2, status,
           "queued work, or an executor, still uses it");
    objects.erase(handle);
  }
  Stream &getStream(aclrtStream handle);
  /// @}

  size_t countLiveObjects() const {
    return blocks.size() + pinnedBlocks.size() + objects.size();
  }
  std::string describeLiveObjects() const;
  void resetCounters();

  std::mutex mutex;
  std::optional<Chip> chip;
  NSAStandInCounters counters = {};
  bool isInitialized = false;
  int64_t deviceUsers = 0;
  int64_t callsUntilFailure = 0;
  const char *failedCall = nullptr;
  int64_t refusals = 0;
  static thread_local bool hasContext;
  static thread_local std::string recentError;

private:
  Device();

  std::map<uintptr_t, std::shared_ptr<Block>> blocks, pinnedBlocks;
  std::map<const void *, std::shared_ptr<Object>> objects;
  Stream defaultStream;
  uintptr_t nextAddress;
  int64_t capacity, usedBytes = 0;
};

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_DEVICE_H
