//===- QueueingEntry.h - The entry that only queues work --------*- C++ -*-===//
//
// The entry and its companion both run the function's body twice. The first
// run makes the checks and finds the allocations that become results. The
// second puts those into the caller's results and all others into the
// workspace, at offsets that depend only on the sizes.
//
//===----------------------------------------------------------------------===//

namespace nsa_ascend {
namespace {

/// A piece of a pool takes this much, as kernels may write past its end.
inline size_t addRoom(size_t bytes) {
  return ((bytes + 31) / 32 * 32 + 32 + kAlignment - 1) / kAlignment *
         kAlignment;
}

/// Cuts blocks from the workspace. Work runs in order, so a block without users
/// is free at once.
class Arena {
public:
  Block &allocate(size_t bytes) {
    blocks.remove_if([](const Block &block) { return block.users == 0; });
    size_t offset = 0, room = addRoom(bytes);
    auto next = blocks.begin();
    for (; next != blocks.end() && getOffset(*next) - offset < room; ++next)
      offset = getOffset(*next) + addRoom(next->bytes);
    if (offset + room > peak)
      peak = offset + room;
    Block &block = *blocks.emplace(next);
    block.data = reinterpret_cast<char *>(start + offset);
    block.bytes = bytes;
    return block;
  }

  /// A run that queues nothing uses an address that no memory has.
  uintptr_t start = uintptr_t{1} << 60;
  size_t capacity = SIZE_MAX / 4, peak = 0;

private:
  size_t getOffset(const Block &block) const {
    return reinterpret_cast<uintptr_t>(block.data) - start;
  }

  /// In the order of their addresses.
  std::list<Block> blocks;
};

/// What the first run finds out about a result.
struct ResultPlan {
  /// Its `data` is the donated argument that it lies in, or null.
  NSATensor tensor;
  bool isEmpty;
  /// The serial number of the block that becomes this result, or -1.
  int64_t serial;
};

class QueueingStream final : public Stream {
public:
  /// The first run, which builds missing constants if it `isCompanion`.
  QueueingStream(const char *errorPrefix, Cache &cache, bool isCompanion)
      : Stream(nullptr, errorPrefix, SizesOnly), cache(cache),
        isCompanion(isCompanion) {}

  /// The second run.
  QueueingStream(aclrtStream handle, const QueueingStream &first,
                 const NSATensor *results)
      : Stream(handle, first.errorPrefix,
               first.isCompanion ? FirstPhase : Everything),
        plans(first.plans), cache(first.cache), isCompanion(first.isCompanion),
        results(results) {}

  Block &allocate(size_t bytes) override {
    size_t result = 0;
    while (result < plans.size() && plans[result].serial != allocations)
      ++result;
    Block &block = result < plans.size() ? borrow(getResult(result), bytes)
                                         : cutFromWorkspace(bytes);
    block.serial = allocations++;
    return block;
  }

  void *getWorkspace(size_t bytes) override {
    return cutFromWorkspace(bytes).data;
  }

  Block *findConstant(const char *host, size_t bytes) override {
    Block *block = cache.findConstant(host, bytes);
    return block || !isCompanion
               ? block
               : cache.buildConstant(errorPrefix, host, bytes);
  }

  void bindArgument(Tensor &tensor, int index, char *data, bool isScalar,
                    bool isDonated) override {
    bool isInteger = tensor.type == ACL_INT32 || tensor.type == ACL_INT64;
    if (isScalar || (isInteger && rank(tensor) <= 2)) {
      if (!data)
        fail("%sexpected argument %d to be host memory, but found null",
             errorPrefix, index);
      tensor = nsa_ascend::allocate(*this, tensor.type, tensor.sizes);
      return setHostCopy(tensor, data);
    }
    if (!isCompanion)
      requireAlignment(data, kAlignment, "argument", index);
    tensor.memory = BlockUse(
        &borrow(isCompanion ? makeUpAddress() : data, tensor.countBytes()));
    tensor.memory.block->isWritable = isDonated;
    if (isDonated)
      donated.push_back({tensor.memory.block, data});
  }

  void synchronize() override {}
  bool download(void *, const char *, size_t) override { return false; }

  void setResults(std::initializer_list<Tensor *> tensors) override {
    size_t index = 0;
    for (const Tensor *tensor : tensors) {
      if (depth == SizesOnly)
        planResult(*tensor);
      else
        deliverResult(*tensor, index++);
    }
  }

  /// Holds the caller's results against what the first run has found.
  void requireResults(const NSATensor *given) const {
    for (size_t index = 0; index < plans.size(); ++index) {
      const NSATensor &planned = plans[index].tensor;
      if (given[index].rank != planned.rank ||
          memcmp(given[index].sizes, planned.sizes,
                 planned.rank * sizeof(int64_t)) != 0)
        fail("%sexpected result %zu to have the sizes that the companion gives "
             "for these arguments",
             errorPrefix, index);
      if (!plans[index].isEmpty)
        requireAlignment(given[index].data, kAlignment, "result", index);
    }
  }

  Arena arena;
  std::vector<ResultPlan> plans;
  /// The pinned memory for uploads, and how much of it they have taken.
  char *staging = nullptr;
  size_t stagedBytes = 0;

private:
  void upload(const Block &block) override {
    size_t offset =
        std::exchange(stagedBytes, stagedBytes + addRoom(block.bytes));
    if (depth != Everything)
      return;
    memcpy(staging + offset, block.hostCopy, block.bytes);
    check(aclrtMemcpyAsync(block.data, block.bytes, staging + offset,
                           block.bytes, ACL_MEMCPY_HOST_TO_DEVICE, handle),
          "aclrtMemcpyAsync");
  }

  Block &cutFromWorkspace(size_t bytes) {
    Block &block = arena.allocate(bytes);
    if (arena.peak > arena.capacity)
      fail("%sexpected a workspace of at least %zu bytes, but there are %zu",
           errorPrefix, arena.peak, arena.capacity);
    return block;
  }

  /// For the companion, which has no device memory to describe.
  char *makeUpAddress() {
    return reinterpret_cast<char *>(++madeUpAddresses << 44);
  }

  char *getResult(size_t index) {
    return isCompanion ? makeUpAddress()
                       : static_cast<char *>(results[index].data);
  }

  void planResult(const Tensor &tensor) {
    ResultPlan plan = {{}, tensor.countBytes() == 0, -1};
    describeResult(tensor, plan.tensor);
    if (!plan.isEmpty)
      prepare(tensor);
    if (tensor.fillsWritableBlock()) {
      // A second result in the same block gets a copy.
      tensor.memory.block->isWritable = false;
      plan.serial = tensor.memory.block->serial;
      for (auto [block, data] : donated)
        if (block == tensor.memory.block)
          plan.tensor.data = data;
    }
    plans.push_back(plan);
  }

  void deliverResult(const Tensor &tensor, size_t index) {
    if (plans[index].isEmpty)
      return;
    prepare(tensor);
    Tensor result = view(tensor, 0, tensor.sizes);
    result.offset = 0;
    result.memory = BlockUse(&borrow(getResult(index), tensor.countBytes()));
    if (result.getData() != tensor.getData())
      copy(*this, tensor, result);
  }

  Cache &cache;
  const bool isCompanion;
  const NSATensor *results = nullptr;
  std::vector<std::pair<const Block *, char *>> donated;
  int64_t allocations = 0;
  uintptr_t madeUpAddresses = 0;
};

inline int32_t runPlan(Function *function, const char *errorPrefix,
                       NSAAscendCache **handle, const NSATensor *arguments,
                       NSATensor *results, uint64_t *workspaceSize,
                       NSAError *error) {
  return catchErrors(errorPrefix, error, [&] {
    if (!*handle)
      *handle = reinterpret_cast<NSAAscendCache *>(new Cache);
    QueueingStream first(errorPrefix, *reinterpret_cast<Cache *>(*handle),
                         /*isCompanion=*/true);
    function(first, arguments);
    QueueingStream second(nullptr, first, nullptr);
    function(second, arguments);
    for (const ResultPlan &plan : first.plans)
      *results++ = plan.tensor;
    *workspaceSize = second.arena.peak;
  });
}

inline int32_t runEnqueue(Function *function, const char *errorPrefix,
                          NSAAscendCache *handle, aclrtStream stream,
                          const NSATensor *arguments, const NSATensor *results,
                          void *workspace, uint64_t workspaceSize,
                          NSAError *error) {
  bool mayHaveQueued = false;
  int32_t status = catchErrors(errorPrefix, error, [&] {
    if (!handle)
      fail("%sexpected the cache that the companion makes, but found null",
           errorPrefix);
    if (workspaceSize > 0 && (!workspace || getMisalignment(workspace) != 0))
      fail("%sexpected the workspace to be device memory aligned to %zu bytes, "
           "but found the address %p",
           errorPrefix, kAlignment, workspace);
    Cache &cache = *reinterpret_cast<Cache *>(handle);
    QueueingStream first(errorPrefix, cache, /*isCompanion=*/false);
    function(first, arguments);
    first.requireResults(results);

    QueueingStream second(stream, first, results);
    second.arena.start = reinterpret_cast<uintptr_t>(workspace);
    second.arena.capacity = workspaceSize;
    Staging *staging = nullptr;
    if (first.stagedBytes > 0) {
      staging = &cache.takeStaging(errorPrefix, first.stagedBytes);
      second.staging = static_cast<char *>(staging->data);
    }
    mayHaveQueued = true;
    function(second, arguments);
    if (staging) {
      second.check(aclrtRecordEvent(staging->event, stream),
                   "aclrtRecordEvent");
      staging->isRecorded = true;
    }
  });
  // No event tells when the work of a failed call is done.
  if (status != 0 && mayHaveQueued)
    aclrtSynchronizeStream(stream);
  return status;
}

} // namespace
} // namespace nsa_ascend
