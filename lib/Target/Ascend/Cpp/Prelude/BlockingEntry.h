//===- BlockingEntry.h - The entry that allocates and waits -----*- C++ -*-===//

namespace nsa_ascend {
namespace {

/// Gets each block from aclrtMalloc. A block outlives its last user until the
/// stream has been synchronised, since queued work may still need it.
class BlockingStream final : public Stream {
public:
  BlockingStream(aclrtStream handle, const char *errorPrefix,
                 NSATensor *results)
      : Stream(handle, errorPrefix, Everything), results(results) {}

  /// Blocks are left only after an error, which later ones must not hide.
  ~BlockingStream() override {
    workspace = BlockUse();
    if (!isFinished)
      aclrtSynchronizeStream(handle);
    for (const Block &block : blocks)
      if (block.data && !isFinished)
        aclrtFree(block.data);
  }

  Block &allocate(size_t bytes) override {
    // Bounds what waits to be freed, however long the program runs.
    if (newBytes > (size_t{256} << 20) || newBlocks > 4096)
      synchronize();
    return allocateNow(bytes);
  }

  /// Launches run one after the other, so they share one workspace.
  void *getWorkspace(size_t bytes) override {
    if (!workspace.block || workspace.block->bytes < bytes)
      workspace = BlockUse(&allocateNow(bytes));
    return workspace.block->data;
  }

  Block *findConstant(const char *, size_t) override { return nullptr; }

  /// An argument that starts halfway between two aligned addresses is a view.
  void bindArgument(Tensor &tensor, int index, char *data, bool,
                    bool) override {
    requireAlignment(data, kAlignment / 2, "argument", index);
    tensor.offset = getMisalignment(data);
    tensor.memory = BlockUse(
        &borrow(data - tensor.offset, tensor.offset + tensor.countBytes()));
  }

  /// Waits for the queued work, and frees what has no user.
  void synchronize() override {
    if (std::exchange(mayBeBusy, false))
      check(aclrtSynchronizeStream(handle), "aclrtSynchronizeStream");
    newBytes = newBlocks = 0;
    for (auto block = blocks.begin(); block != blocks.end();) {
      if (block->users > 0) {
        ++block;
        continue;
      }
      void *data = block->data;
      block = blocks.erase(block);
      check(aclrtFree(data), "aclrtFree");
    }
  }

  bool download(void *target, const char *source, size_t bytes) override {
    check(aclrtMemcpy(target, bytes, source, bytes, ACL_MEMCPY_DEVICE_TO_HOST),
          "aclrtMemcpy");
    return true;
  }

  /// Hands each of `tensors` to the caller, in a block of its own.
  void setResults(std::initializer_list<Tensor *> tensors) override {
    for (Tensor *tensor : tensors)
      makeWritable(*this, *tensor);
    workspace = BlockUse();
    synchronize();
    NSATensor *result = results;
    for (const Tensor *tensor : tensors)
      describeResult(*tensor, *result++);
    for (const Tensor *tensor : tensors)
      results++->data = tensor->memory.block ? tensor->getData() : nullptr;
    isFinished = true;
  }

private:
  Block &allocateNow(size_t bytes) {
    Block &block = blocks.emplace_back();
    void *data = nullptr;
    check(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
    block.data = static_cast<char *>(data);
    block.bytes = bytes;
    newBytes += bytes;
    ++newBlocks;
    return block;
  }

  /// No queued work uses the block yet, so the copy need not wait for any.
  void upload(const Block &block) override {
    check(aclrtMemcpy(block.data, block.bytes, block.hostCopy, block.bytes,
                      ACL_MEMCPY_HOST_TO_DEVICE),
          "aclrtMemcpy");
  }

  NSATensor *results;
  std::list<Block> blocks;
  BlockUse workspace;
  /// What has been allocated since the last synchronisation.
  size_t newBytes = 0, newBlocks = 0;
  bool isFinished = false;
};

inline int32_t runBlocking(Function *function, const char *errorPrefix,
                           aclrtStream handle, const NSATensor *arguments,
                           NSATensor *results, NSAError *error) {
  return catchErrors(errorPrefix, error, [&] {
    BlockingStream stream(handle, errorPrefix, results);
    function(stream, arguments);
  });
}

} // namespace
} // namespace nsa_ascend
