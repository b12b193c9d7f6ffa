//===- Cache.h - What the queueing entry keeps between calls ----*- C++ -*-===//

namespace nsa_ascend {
namespace {

/// Pinned host memory, from which the stream fetches one call's uploads.
struct Staging {
  void *data = nullptr;
  size_t bytes = 0;
  /// Recorded after the last call that used it.
  aclrtEvent event = nullptr;
  bool isRecorded = false;
};

/// What an NSAAscendCache points to.
class Cache {
public:
  Block *findConstant(const char *host, size_t bytes) {
    for (Block &block : constants)
      if (block.hostCopy == host && block.bytes == bytes)
        return &block;
    return nullptr;
  }

  Block *buildConstant(const char *errorPrefix, const char *host,
                       size_t bytes) {
    Block &block = constants.emplace_back();
    void *data = nullptr;
    checkStatus(errorPrefix,
                aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST),
                "aclrtMalloc");
    block.data = static_cast<char *>(data);
    checkStatus(
        errorPrefix,
        aclrtMemcpy(data, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE),
        "aclrtMemcpy");
    block.hostCopy = host;
    block.bytes = bytes;
    return &block;
  }

  /// A buffer that no queued work reads. Sizes are powers of two, so that calls
  /// whose lengths grow need few new ones.
  Staging &takeStaging(const char *errorPrefix, size_t bytes) {
    for (Staging &buffer : buffers) {
      if (buffer.bytes < bytes)
        continue;
      aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
      if (buffer.isRecorded)
        checkStatus(errorPrefix, aclrtQueryEventStatus(buffer.event, &status),
                    "aclrtQueryEventStatus");
      if (status == ACL_EVENT_RECORDED_STATUS_COMPLETE)
        return buffer;
    }
    size_t size = 4096;
    while (size < bytes)
      size *= 2;
    Staging &buffer = buffers.emplace_back();
    checkStatus(errorPrefix, aclrtCreateEvent(&buffer.event),
                "aclrtCreateEvent");
    checkStatus(errorPrefix, aclrtMallocHost(&buffer.data, size),
                "aclrtMallocHost");
    buffer.bytes = size;
    return buffer;
  }

  /// Frees everything, and then reports the first call that failed.
  void release(const char *errorPrefix) {
    int firstStatus = 0;
    const char *firstCall = nullptr;
    auto note = [&](int status, const char *call) {
      if (firstStatus == 0)
        firstStatus = status, firstCall = call;
    };
    for (const Block &block : constants)
      if (block.data)
        note(aclrtFree(block.data), "aclrtFree");
    for (const Staging &buffer : buffers) {
      if (buffer.data)
        note(aclrtFreeHost(buffer.data), "aclrtFreeHost");
      if (buffer.event)
        note(aclrtDestroyEvent(buffer.event), "aclrtDestroyEvent");
    }
    checkStatus(errorPrefix, firstStatus, firstCall);
  }

private:
  std::list<Block> constants;
  std::list<Staging> buffers;
};

inline int32_t runRelease(const char *errorPrefix, NSAAscendCache *handle,
                          NSAError *error) {
  auto *cache = reinterpret_cast<Cache *>(handle);
  int32_t status = catchErrors(errorPrefix, error, [&] {
    if (cache)
      cache->release(errorPrefix);
  });
  delete cache;
  return status;
}

} // namespace
} // namespace nsa_ascend
