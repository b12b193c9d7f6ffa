//===- Device.h - The state of the stand-in's one device --------*- C++ -*-===//
//
// The stand-in refuses what CANN refuses, with the same code. It also refuses
// what CANN would accept and then get wrong, such as freeing memory in use.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_ASCEND_STANDIN_DEVICE_H
#define LIB_TARGET_ASCEND_STANDIN_DEVICE_H

#include "acl/acl.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace nsa_stand_in {

/// Thrown inside a call, which then returns `status`.
struct Refusal {
  int status;
  std::string cause;
};

inline void expect(bool condition, int status, const char *cause) {
  if (!condition)
    throw Refusal{status, cause};
}

struct Chip {
  const char *name;
  const char *socName;
  bool hasBF16;
  bool hasCompress;
  int64_t bufferBytes;
  int64_t cores;
};

/// Whatever the caller creates and must destroy. Queued work shares the
/// ownership of what it needs, which is how a use is seen.
struct Object {
  virtual ~Object() = default;
};
using Uses = std::vector<std::shared_ptr<Object>>;

struct Block : Object {
  std::vector<char> bytes;
};

struct Stream : Object {
  struct Task {
    std::function<void()> run;
    Uses uses;
  };
  /// Does the queued work. The first fault drops the rest.
  void drain();

  std::vector<Task> tasks;
};

class Device {
public:
  static Device &get();

  /// Runs the `body` of the call `name` and returns its status. If the call is
  /// the one to fail, it returns `failure` and runs `onFailure` instead.
  static int call(const char *name, int failure,
                  const std::function<void(Device &)> &body,
                  const std::function<void(Device &)> &onFailure = nullptr);

  /// Requires that the calling thread has set the device.
  void expectContext() const;

  /// \name Memory
  /// Its addresses are never valid on the host, and are never used again.
  /// @{
  void *allocate(size_t size);
  void free(void *address);
  bool isDeviceAddress(const void *address) const;
  /// The storage of `size` bytes at `address`. Adds their block to `uses`.
  char *resolve(const void *address, size_t size, Uses &uses);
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

  size_t countLiveObjects() const { return blocks.size() + objects.size(); }
  std::string describeLiveObjects() const;
  bool setChip(const std::string &name);

  std::mutex mutex;
  const Chip *chip = nullptr;
  bool isInitialized = false;
  int64_t deviceUsers = 0;
  int64_t callsUntilFailure = 0;
  const char *failedCall = nullptr;
  int64_t refusals = 0;
  static thread_local bool hasContext;
  static thread_local std::string recentError;

private:
  Device();

  std::map<uintptr_t, std::shared_ptr<Block>> blocks;
  std::map<const void *, std::shared_ptr<Object>> objects;
  Stream defaultStream;
  uintptr_t nextAddress;
  size_t freeBytes;
};

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_DEVICE_H
