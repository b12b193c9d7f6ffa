//===- Stream.h - What a function's body runs on ----------------*- C++ -*-===//

namespace nsa_ascend {
namespace {

/// The caller's stream, and the memory of one run of a function's body. Each
/// kind of entry has its own way to get memory and to reach the host.
class Stream {
public:
  /// How far the run goes with each piece of work.
  enum Depth { SizesOnly, FirstPhase, Everything };

  Stream(aclrtStream handle, const char *errorPrefix, Depth depth)
      : handle(handle), errorPrefix(errorPrefix), depth(depth) {}
  Stream(const Stream &) = delete;
  virtual ~Stream() = default;

  void check(int status, const char *call, const char *suffix = "") const {
    checkStatus(errorPrefix, status, call, suffix);
  }

  /// Makes the elements of `tensor` ready for work that is about to be queued.
  void prepare(const Tensor &tensor) {
    if (std::exchange(tensor.memory.block->needsUpload, false))
      upload(*tensor.memory.block);
    mayBeBusy = true;
  }

  virtual Block &allocate(size_t bytes) = 0;
  /// Memory for the launch that is being made.
  virtual void *getWorkspace(size_t bytes) = 0;
  /// The block of a constant that is on the device already, or null.
  virtual Block *findConstant(const char *host, size_t bytes) = 0;
  /// Points `tensor` at the memory of argument `index`.
  virtual void bindArgument(Tensor &tensor, int index, char *data,
                            bool isScalar, bool isDonated) = 0;
  virtual void synchronize() = 0;
  /// Copies bytes to the host, unless this entry must not wait for them.
  virtual bool download(void *target, const char *source, size_t bytes) = 0;
  virtual void setResults(std::initializer_list<Tensor *> tensors) = 0;

  const aclrtStream handle;
  /// The start of an error, such as "file:line:column: error: ".
  const char *errorPrefix;
  const Depth depth;

protected:
  virtual void upload(const Block &block) = 0;

  /// A block that is not the call's to free.
  Block &borrow(char *data, size_t bytes) {
    Block &block = borrowed.emplace_back();
    block.data = data;
    block.bytes = bytes;
    return block;
  }

  void requireAlignment(const void *data, size_t alignment, const char *what,
                        int index) const {
    if (!data || getMisalignment(data) % alignment != 0)
      fail("%sexpected %s %d to be device memory aligned to %zu bytes, but "
           "found the address %p",
           errorPrefix, what, index, kAlignment, data);
  }

  void describeResult(const Tensor &tensor, NSATensor &result) const {
    if (rank(tensor) > NSA_MAX_RANK)
      fail("%sexpected a result of rank %d or less, but found rank %zu",
           errorPrefix, NSA_MAX_RANK, tensor.sizes.size());
    result.rank = rank(tensor);
    for (int64_t i = 0; i < result.rank; ++i)
      result.sizes[i] = tensor.sizes[i];
  }

  /// The caller may have queued work too.
  bool mayBeBusy = true;

private:
  std::list<Block> borrowed;
};

/// Reads the arguments, runs a function's body and sets the results.
using Function = void(Stream &, const NSATensor *arguments);

inline Tensor allocate(Stream &stream, aclDataType type, IntArray sizes) {
  Tensor tensor;
  tensor.type = type;
  tensor.sizes.swap(sizes);
  int64_t bytes = tensor.countBytes();
  if (bytes < 0)
    fail("%scannot allocate a tensor: a size is negative, or its size "
         "in bytes overflows 64 bits",
         stream.errorPrefix);
  if (bytes > 0) {
    tensor.memory = BlockUse(&stream.allocate(bytes));
    tensor.memory.block->isWritable = true;
  }
  return tensor;
}

template <typename... Sizes>
Tensor allocate(Stream &stream, aclDataType type, Sizes... sizes) {
  return allocate(stream, type, makeArray({static_cast<int64_t>(sizes)...}));
}

enum ArgumentKind { kTensor, kDonatedTensor, kScalar };

/// An argument of any rank.
inline Tensor getArgument(Stream &stream, const NSATensor *arguments, int index,
                          aclDataType type, ArgumentKind kind) {
  const NSATensor &argument = arguments[index];
  Tensor tensor;
  tensor.type = type;
  bool hasRank = argument.rank >= 0 && argument.rank <= NSA_MAX_RANK;
  if (hasRank)
    tensor.sizes.assign(argument.sizes, argument.sizes + argument.rank);
  if (!hasRank || tensor.countBytes() < 0)
    fail("%sargument %d has a rank or a size out of range", stream.errorPrefix,
         index);
  if (tensor.countBytes() > 0)
    stream.bindArgument(tensor, index, static_cast<char *>(argument.data),
                        kind == kScalar, kind == kDonatedTensor);
  return tensor;
}

inline Tensor getArgument(Stream &stream, const NSATensor *arguments, int index,
                          aclDataType type, ArgumentKind kind,
                          const IntArray &sizes) {
  Tensor tensor = getArgument(stream, arguments, index, type, kind);
  if (tensor.sizes.size() != sizes.size())
    fail("%sexpected argument %d to have rank %zu, but found rank %zu",
         stream.errorPrefix, index, sizes.size(), tensor.sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    if (sizes[i] != kDynamic && sizes[i] != tensor.sizes[i])
      fail("%sexpected dimension %zu of argument %d to be %lld, but "
           "found %lld",
           stream.errorPrefix, i, index, static_cast<long long>(sizes[i]),
           static_cast<long long>(tensor.sizes[i]));
  return tensor;
}

} // namespace
} // namespace nsa_ascend
