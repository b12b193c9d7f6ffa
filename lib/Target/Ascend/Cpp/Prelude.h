//===- Prelude.h - The start of every emitted file --------------*- C++ -*-===//
//
// nsa-translate copies this text, from the first include on, so that its output
// needs nothing of ours. It is compiled for each run of nsa-run, and so keeps
// to few standard headers.
//
//===----------------------------------------------------------------------===//

#include <acl/acl.h>
#include <aclnn/acl_meta.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>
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

namespace nsa_ascend {
namespace {

using IntArray = std::vector<int64_t>;
constexpr int64_t kDynamic = -1;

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

/// Device memory or a descriptor. It outlives its last user until the stream
/// has been synchronised, since queued work may still need it.
struct Resource {
  enum Kind { Memory, TensorDescriptor, ArrayDescriptor, ScalarDescriptor };
  Kind kind;
  Resource *next;
  void *handle = nullptr;
  size_t bytes = 0;
  int64_t users = 0;
};

/// Counts as a user of a block of memory.
class MemoryUse {
public:
  explicit MemoryUse(Resource *block = nullptr) : block(block) {
    if (block)
      ++block->users;
  }
  MemoryUse(const MemoryUse &other) : MemoryUse(other.block) {}
  MemoryUse &operator=(MemoryUse other) {
    Resource *old = block;
    block = other.block;
    other.block = old;
    return *this;
  }
  ~MemoryUse() {
    if (block)
      --block->users;
  }

  Resource *block;
};

/// The caller's stream, and all that one call of an entry creates.
class Stream {
public:
  Stream(aclrtStream handle, const char *errorPrefix)
      : handle(handle), errorPrefix(errorPrefix) {}
  Stream(const Stream &) = delete;

  void check(int status, const char *call, const char *suffix = "") const {
    if (status == 0)
      return;
    const char *cause = aclGetRecentErrMsg();
    fail("%s%s%s failed with status %d%s%s", errorPrefix, call, suffix, status,
         cause ? ": " : "", cause ? cause : "");
  }

  Resource *track(Resource::Kind kind) {
    ++newResources;
    return resources = new Resource{kind, resources};
  }

  MemoryUse allocate(size_t bytes) {
    Resource *block = track(Resource::Memory);
    void *data = nullptr;
    check(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
    block->handle = data;
    block->bytes = bytes;
    newBytes += bytes;
    return MemoryUse(block);
  }

  /// Launches run one after the other, so they share one workspace.
  void *getWorkspace(size_t bytes) {
    if (bytes == 0)
      return nullptr;
    if (!workspace.block || workspace.block->bytes < bytes)
      workspace = allocate(bytes);
    return workspace.block->handle;
  }

  /// Waits for the queued work, and destroys what has no user.
  void synchronize() {
    check(aclrtSynchronizeStream(handle), "aclrtSynchronizeStream");
    newBytes = newResources = 0;
    for (Resource **link = &resources; *link;) {
      if ((*link)->users > 0) {
        link = &(*link)->next;
        continue;
      }
      const char *call = nullptr;
      int status = destroy(link, call);
      check(status, call);
    }
  }

  /// Bounds what waits to be destroyed, however long the program runs.
  void limitBacklog() {
    if (newBytes > (size_t{256} << 20) || newResources > 4096)
      synchronize();
  }

  /// After an error, which later ones must not hide: destroys everything.
  void abandon() {
    workspace = MemoryUse();
    aclrtSynchronizeStream(handle);
    const char *call = nullptr;
    while (resources)
      destroy(&resources, call);
  }

  /// Leaves only the blocks that still have a user.
  void finish() {
    workspace = MemoryUse();
    synchronize();
  }

  /// Forgets the blocks that are left, as they are now the caller's.
  ~Stream() {
    while (Resource *block = resources) {
      resources = block->next;
      delete block;
    }
  }

  aclrtStream handle;
  /// The start of an error, such as "file:line:column: error: ".
  const char *errorPrefix;

private:
  /// Unlinks and destroys a resource, and names the `call` that did so.
  static int destroy(Resource **link, const char *&call) {
    Resource resource = **link;
    delete *link;
    *link = resource.next;
    if (!resource.handle)
      return 0;
    switch (resource.kind) {
    case Resource::TensorDescriptor:
      call = "aclDestroyTensor";
      return aclDestroyTensor(static_cast<aclTensor *>(resource.handle));
    case Resource::ArrayDescriptor:
      call = "aclDestroyIntArray";
      return aclDestroyIntArray(static_cast<aclIntArray *>(resource.handle));
    case Resource::ScalarDescriptor:
      call = "aclDestroyScalar";
      return aclDestroyScalar(static_cast<aclScalar *>(resource.handle));
    default:
      call = "aclrtFree";
      return aclrtFree(resource.handle);
    }
  }

  Resource *resources = nullptr;
  MemoryUse workspace;
  /// What has been created since the last synchronisation.
  size_t newBytes = 0, newResources = 0;
};

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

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

  aclDataType type = ACL_FLOAT;
  IntArray sizes;
  char *data = nullptr;
  /// The distance between neighbouring elements.
  int64_t step = 1;
  /// Holds no block for an argument or an empty tensor.
  MemoryUse memory;
};

inline void release(Tensor &tensor) { tensor.memory = MemoryUse(); }
inline int64_t rank(const Tensor &tensor) { return tensor.sizes.size(); }
inline int64_t dim(const Tensor &tensor, int64_t index) {
  return tensor.sizes[index];
}

inline IntArray makeArray(std::initializer_list<int64_t> entries) {
  return entries;
}

template <typename Float, typename Bits>
Float fromBits(Bits bits) {
  Float value;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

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
    stream.limitBacklog();
    tensor.memory = stream.allocate(bytes);
    tensor.data = static_cast<char *>(tensor.memory.block->handle);
  }
  return tensor;
}

template <typename... Sizes>
Tensor allocate(Stream &stream, aclDataType type, Sizes... sizes) {
  return allocate(stream, type, makeArray({static_cast<int64_t>(sizes)...}));
}

template <typename... Sizes>
Tensor view(Tensor tensor, int64_t offset, Sizes... sizes) {
  tensor.data += offset * getElementSize(tensor.type);
  tensor.sizes = makeArray({static_cast<int64_t>(sizes)...});
  return tensor;
}

inline Tensor viewWithStep(const Tensor &tensor, int64_t offset, int64_t count,
                           int64_t step) {
  Tensor result = view(tensor, offset, count);
  result.step = step;
  return result;
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

inline void copy(Stream &stream, const Tensor &source, const Tensor &target) {
  if (int64_t bytes = source.countBytes())
    stream.check(aclrtMemcpyAsync(target.data, target.countBytes(), source.data,
                                  bytes, ACL_MEMCPY_DEVICE_TO_DEVICE,
                                  stream.handle),
                 "aclrtMemcpyAsync");
}

inline void zero(Stream &stream, const Tensor &target) {
  if (int64_t bytes = target.countBytes())
    stream.check(aclrtMemsetAsync(target.data, bytes, 0, bytes, stream.handle),
                 "aclrtMemsetAsync");
}

inline void transfer(Stream &stream, void *target, const void *source,
                     int64_t bytes, aclrtMemcpyKind kind) {
  if (bytes > 0)
    stream.check(aclrtMemcpy(target, bytes, source, bytes, kind),
                 "aclrtMemcpy");
}

/// No queued work uses new memory, so the copy need not wait for the stream.
template <typename... Sizes>
Tensor upload(Stream &stream, const void *bytes, aclDataType type,
              Sizes... sizes) {
  Tensor tensor = allocate(stream, type, sizes...);
  transfer(stream, tensor.data, bytes, tensor.countBytes(),
           ACL_MEMCPY_HOST_TO_DEVICE);
  return tensor;
}

template <typename T, typename... Scalars>
Tensor uploadScalars(Stream &stream, aclDataType type, Scalars... scalars) {
  const T elements[] = {static_cast<T>(scalars)..., T()};
  return upload(stream, elements, type, sizeof...(scalars));
}

template <typename T>
T load(Stream &stream, const Tensor &tensor, int64_t position) {
  T element;
  transfer(stream, &element, tensor.data + position * sizeof(T), sizeof(T),
           ACL_MEMCPY_DEVICE_TO_HOST);
  return element;
}

inline IntArray download(Stream &stream, const Tensor &list) {
  IntArray entries(list.sizes[0]);
  char *bytes = reinterpret_cast<char *>(entries.data());
  transfer(stream, bytes, list.data, list.countBytes(),
           ACL_MEMCPY_DEVICE_TO_HOST);
  // Widens in place, from the back.
  for (size_t i = entries.size(); list.type == ACL_INT32 && i-- > 0;) {
    int32_t narrow;
    memcpy(&narrow, bytes + i * sizeof(narrow), sizeof(narrow));
    entries[i] = narrow;
  }
  return entries;
}

inline int64_t entry(const IntArray &array, int64_t position) {
  return array[position];
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

/// The state between the two phases of an aclnn call.
class Launch {
public:
  Launch(Stream &owner, const char *name)
      : stream(owner.handle), owner(owner), name(name) {
    owner.limitBacklog();
  }
  Launch(const Launch &) = delete;

  /// The second phase frees the executor. If it is never reached, CANN lets go
  /// only of an executor that is marked as repeatable.
  ~Launch() {
    if (!isPlanned)
      return;
    aclSetAclOpExecutorRepeatable(executor);
    aclDestroyAclOpExecutor(executor);
  }

  aclTensor *describe(const Tensor &tensor) {
    size_t rank = tensor.sizes.size();
    IntArray strides(rank);
    int64_t extent = tensor.step;
    for (size_t i = rank; i-- > 0; extent *= tensor.sizes[i])
      strides[i] = extent;
    // The address must be aligned, so an offset covers the rest of the way.
    int64_t slack = reinterpret_cast<uintptr_t>(tensor.data) % 32;
    int64_t offset = slack / getElementSize(tensor.type);
    IntArray storage = tensor.sizes;
    if (offset != 0 || tensor.step != 1)
      storage = {offset + extent - tensor.step + 1};
    Resource *resource = owner.track(Resource::TensorDescriptor);
    return keep(resource, "aclCreateTensor",
                aclCreateTensor(tensor.sizes.data(), rank, tensor.type,
                                strides.data(), offset, ACL_FORMAT_ND,
                                storage.data(), storage.size(),
                                tensor.data - slack));
  }

  aclIntArray *describe(const IntArray &array) {
    Resource *resource = owner.track(Resource::ArrayDescriptor);
    return keep(resource, "aclCreateIntArray",
                aclCreateIntArray(array.data(), array.size()));
  }

  aclScalar *describe(float value) {
    Resource *resource = owner.track(Resource::ScalarDescriptor);
    return keep(resource, "aclCreateScalar",
                aclCreateScalar(&value, ACL_FLOAT));
  }

  /// Takes the status of the first phase, and provides the workspace.
  void plan(aclnnStatus status) {
    owner.check(status, name, "GetWorkspaceSize");
    isPlanned = true;
    workspace = owner.getWorkspace(workspaceSize);
  }

  /// Takes the status of the second phase.
  void run(aclnnStatus status) {
    isPlanned = false;
    owner.check(status, name);
  }

  aclrtStream stream;
  aclOpExecutor *executor = nullptr;
  uint64_t workspaceSize = 0;
  void *workspace = nullptr;

private:
  template <typename Descriptor>
  Descriptor *keep(Resource *resource, const char *call,
                   Descriptor *descriptor) {
    if (!descriptor) {
      const char *cause = aclGetRecentErrMsg();
      fail("%s%s failed%s%s", owner.errorPrefix, call, cause ? ": " : "",
           cause ? cause : "");
    }
    resource->handle = descriptor;
    return descriptor;
  }

  Stream &owner;
  const char *name;
  bool isPlanned = false;
};

//===----------------------------------------------------------------------===//
// Entries
//===----------------------------------------------------------------------===//

/// An argument of any rank.
inline Tensor getArgument(Stream &stream, const NSATensor *arguments, int index,
                          aclDataType type) {
  const NSATensor &argument = arguments[index];
  Tensor tensor;
  tensor.type = type;
  tensor.data = static_cast<char *>(argument.data);
  bool hasRank = argument.rank >= 0 && argument.rank <= NSA_MAX_RANK;
  if (hasRank)
    tensor.sizes.assign(argument.sizes, argument.sizes + argument.rank);
  if (!hasRank || tensor.countBytes() < 0)
    fail("%sargument %d has a rank or a size out of range", stream.errorPrefix,
         index);
  if (tensor.countBytes() > 0 &&
      (!tensor.data || reinterpret_cast<uintptr_t>(tensor.data) % 32 != 0))
    fail("%sexpected argument %d to be device memory aligned to 32 "
         "bytes, but found the address %p",
         stream.errorPrefix, index, argument.data);
  return tensor;
}

inline Tensor getArgument(Stream &stream, const NSATensor *arguments, int index,
                          aclDataType type, const IntArray &sizes) {
  Tensor tensor = getArgument(stream, arguments, index, type);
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

template <typename T>
T getScalar(Stream &stream, const NSATensor *arguments, int index,
            aclDataType type) {
  Tensor tensor = getArgument(stream, arguments, index, type, {});
  stream.synchronize();
  return load<T>(stream, tensor, 0);
}

/// Hands each of `tensors` to the caller, in a block of its own.
inline void setResults(Stream &stream, NSATensor *results,
                       std::initializer_list<Tensor *> tensors) {
  for (Tensor *tensor : tensors) {
    if (rank(*tensor) > NSA_MAX_RANK)
      fail("%sexpected a result of rank %d or less, but found rank %zu",
           stream.errorPrefix, NSA_MAX_RANK, tensor->sizes.size());
    const Resource *block = tensor->memory.block;
    if (block && block->users == 1 &&
        block->bytes == static_cast<size_t>(tensor->countBytes()))
      continue;
    Tensor own = allocate(stream, tensor->type, tensor->sizes);
    copy(stream, *tensor, own);
    *tensor = own;
  }
  stream.finish();
  for (Tensor *tensor : tensors) {
    results->data = tensor->data;
    results->rank = rank(*tensor);
    for (int64_t i = 0; i < results->rank; ++i)
      results->sizes[i] = tensor->sizes[i];
    ++results;
  }
}

template <typename Body>
int32_t runEntry(aclrtStream handle, const char *errorPrefix, NSAError *error,
                 Body body) {
  Stream stream(handle, errorPrefix);
  try {
    body(stream);
    return 0;
  } catch (const NSAError &thrown) {
    *error = thrown;
  } catch (const std::exception &) {
    snprintf(error->message, sizeof(error->message), "%sout of host memory",
             stream.errorPrefix);
  }
  stream.abandon();
  return 1;
}

} // namespace
} // namespace nsa_ascend
