//===- Base.h - Errors, blocks and tensors ----------------------*- C++ -*-===//
//
// The start of every emitted file. nsa-translate copies the files of this
// directory, so that its output needs nothing of ours. They are compiled for
// each run of nsa-run, and so keep to few standard headers.
//
//===----------------------------------------------------------------------===//

#include <acl/acl.h>
#include <aclnn/acl_meta.h>
#include <aclnnop/aclnn_copy.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <list>
#include <new>
#include <utility>
#include <vector>

// The same types as in Dialect/NSA/CPU/CallingConvention.h, which may come
// first.
#ifndef DIALECT_NSA_CPU_CALLINGCONVENTION_H
enum { NSA_MAX_RANK = 64, NSA_MAX_MESSAGE_SIZE = 1024 };
struct NSATensor {
  void *data;
  int64_t rank;
  int64_t sizes[NSA_MAX_RANK];
};
struct NSAError {
  char message[NSA_MAX_MESSAGE_SIZE];
};
#endif
struct NSAAscendCache;

namespace nsa_ascend {
namespace {

using IntArray = std::vector<int64_t>;
constexpr int64_t kDynamic = -1;
/// Where CANN wants a piece of device memory to start.
constexpr size_t kAlignment = 64;

/// Throws an NSAError, which the entry returns to its caller.
[[noreturn]] __attribute__((format(printf, 1, 2))) inline void
fail(const char *format, ...) {
  NSAError error;
  va_list values;
  va_start(values, format);
  vsnprintf(error.message, sizeof(error.message), format, values);
  va_end(values);
  throw error;
}

template <typename... Values>
void require(bool condition, const char *format, Values... values) {
  // The last argument is spare, so that a format without values is no mistake.
  if (!condition)
    fail(format, static_cast<long long>(values)..., 0);
}

inline void checkStatus(const char *errorPrefix, int status, const char *call,
                        const char *suffix = "") {
  if (status == 0)
    return;
  const char *cause = aclGetRecentErrMsg();
  fail("%s%s%s failed with status %d%s%s", errorPrefix, call, suffix, status,
       cause ? ": " : "", cause ? cause : "");
}

/// Runs `body`, and turns what it throws into an entry's status.
template <typename Body>
int32_t catchErrors(const char *errorPrefix, NSAError *error, Body body) {
  try {
    body();
    return 0;
  } catch (const NSAError &thrown) {
    *error = thrown;
  } catch (const std::exception &) {
    snprintf(error->message, sizeof(error->message), "%sout of host memory",
             errorPrefix);
  }
  return 1;
}

inline size_t getMisalignment(const void *address) {
  return reinterpret_cast<uintptr_t>(address) % kAlignment;
}

inline IntArray makeArray(std::initializer_list<int64_t> entries) {
  return entries;
}

inline int64_t entry(const IntArray &array, int64_t position) {
  return array[position];
}

/// A piece of device memory.
struct Block {
  char *data = nullptr;
  size_t bytes = 0;
  int64_t users = 0;
  /// False for a constant, and for an argument that is not donated.
  bool isWritable = false;
  /// The same bytes on the host, if it has them. They may lie in `hostStorage`.
  const char *hostCopy = nullptr;
  std::vector<char> hostStorage;
  /// Whether the device has yet to get `hostCopy`. Many lists never go there.
  bool needsUpload = false;
  /// How many tensors the call allocated before this one, or -1.
  int64_t serial = -1;
};

/// Counts as a user of a block.
class BlockUse {
public:
  explicit BlockUse(Block *block = nullptr) : block(block) {
    if (block)
      ++block->users;
  }
  BlockUse(const BlockUse &other) : BlockUse(other.block) {}
  BlockUse(BlockUse &&other) : block(std::exchange(other.block, nullptr)) {}
  BlockUse &operator=(BlockUse other) {
    std::swap(block, other.block);
    return *this;
  }
  ~BlockUse() {
    if (block)
      --block->users;
  }

  Block *block;
};

inline int64_t getElementSize(aclDataType type) {
  if (type == ACL_DOUBLE || type == ACL_INT64)
    return 8;
  if (type == ACL_FLOAT || type == ACL_INT32)
    return 4;
  return type == ACL_FLOAT16 || type == ACL_BF16 || type == ACL_INT16 ? 2 : 1;
}

struct Tensor {
  /// The size of its elements, or -1 if that overflows or a size is negative.
  int64_t countBytes() const {
    int64_t bytes = getElementSize(type);
    bool isEmpty = false, overflows = false;
    for (int64_t size : sizes) {
      if (size < 0)
        return -1;
      isEmpty |= size == 0;
      overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    }
    return isEmpty ? 0 : overflows ? -1 : bytes;
  }

  char *getData() const { return memory.block->data + offset; }

  /// Whether it is all of a block that the call may overwrite or give away.
  bool fillsWritableBlock() const {
    return memory.block && memory.block->isWritable &&
           memory.block->bytes == static_cast<size_t>(countBytes());
  }

  aclDataType type = ACL_FLOAT;
  /// There are no strides if the elements are dense and row-major.
  IntArray sizes, strides;
  /// An empty tensor may have no block.
  BlockUse memory;
  /// In bytes.
  int64_t offset = 0;
};

inline void release(Tensor &tensor) { tensor.memory = BlockUse(); }
inline Tensor share(const Tensor &tensor) { return tensor; }
inline int64_t rank(const Tensor &tensor) { return tensor.sizes.size(); }
inline int64_t dim(const Tensor &tensor, int64_t index) {
  return tensor.sizes[index];
}

inline Tensor view(Tensor tensor, int64_t offset, IntArray sizes) {
  tensor.offset += offset * getElementSize(tensor.type);
  tensor.sizes.swap(sizes);
  return tensor;
}

template <typename... Sizes>
Tensor view(const Tensor &tensor, int64_t offset, Sizes... sizes) {
  return view(tensor, offset, makeArray({static_cast<int64_t>(sizes)...}));
}

/// Takes the sizes, and then as many strides.
template <typename... Numbers>
Tensor stridedView(const Tensor &tensor, int64_t offset, Numbers... numbers) {
  Tensor result = view(tensor, offset, numbers...);
  size_t rank = sizeof...(numbers) / 2;
  result.strides.assign(result.sizes.begin() + rank, result.sizes.end());
  result.sizes.resize(rank);
  return result;
}

} // namespace
} // namespace nsa_ascend
