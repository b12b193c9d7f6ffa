//===- Copies.h - Copies within the device, to it and from it ---*- C++ -*-===//

namespace nsa_ascend {
namespace {

/// The runtime's copies need aligned addresses, where its operators do not.
inline bool isAligned(const Tensor &tensor) {
  return tensor.offset % kAlignment == 0;
}

/// An operator takes tensors up to some rank only.
inline Tensor flatten(const Tensor &tensor) {
  return view(tensor, 0, tensor.countBytes() / getElementSize(tensor.type));
}

inline void copy(Stream &stream, const Tensor &source, const Tensor &target) {
  Launch launch(stream, "aclnnInplaceCopy");
  if (!launch.isNeeded({&source, &target}))
    return;
  if (!isAligned(source) || !isAligned(target)) {
    if (launch.plan(aclnnInplaceCopyGetWorkspaceSize(
            launch.describe(flatten(target)), launch.describe(flatten(source)),
            &launch.workspaceSize, &launch.executor)))
      launch.run(aclnnInplaceCopy(launch.workspace, launch.workspaceSize,
                                  launch.executor, launch.stream));
  } else if (stream.depth == Stream::Everything) {
    stream.check(aclrtMemcpyAsync(target.getData(), target.countBytes(),
                                  source.getData(), source.countBytes(),
                                  ACL_MEMCPY_DEVICE_TO_DEVICE, stream.handle),
                 "aclrtMemcpyAsync");
  }
}

inline void zero(Stream &stream, const Tensor &target) {
  size_t bytes = target.countBytes();
  if (bytes > 0)
    stream.prepare(target);
  if (bytes > 0 && stream.depth == Stream::Everything)
    stream.check(
        aclrtMemsetAsync(target.getData(), bytes, 0, bytes, stream.handle),
        "aclrtMemsetAsync");
}

/// Leaves `tensor` as the only user of a block that it may overwrite.
inline void makeWritable(Stream &stream, Tensor &tensor) {
  if (tensor.fillsWritableBlock() && tensor.memory.block->users == 1) {
    stream.prepare(tensor);
    tensor.memory.block->hostCopy = nullptr;
    return;
  }
  Tensor own = allocate(stream, tensor.type, tensor.sizes);
  copy(stream, tensor, own);
  tensor = own;
}

//===----------------------------------------------------------------------===//
// To the device
//===----------------------------------------------------------------------===//

/// Has `tensor` get `bytes` when the device first needs them. They must live as
/// long as it does.
inline void setHostCopy(const Tensor &tensor, const char *bytes) {
  tensor.memory.block->hostCopy = bytes;
  tensor.memory.block->needsUpload = true;
}

/// `bytes` never change, and live as long as the program.
template <typename... Sizes>
Tensor constant(Stream &stream, const char *bytes, aclDataType type,
                Sizes... sizes) {
  Tensor tensor;
  tensor.type = type;
  tensor.sizes = makeArray({static_cast<int64_t>(sizes)...});
  if (tensor.countBytes() == 0)
    return tensor;
  tensor.memory = BlockUse(stream.findConstant(bytes, tensor.countBytes()));
  if (!tensor.memory.block) {
    tensor = allocate(stream, type, tensor.sizes);
    setHostCopy(tensor, bytes);
  }
  return tensor;
}

inline Tensor causalMask(Stream &stream) {
  constexpr size_t kRows = 2048;
  static const std::vector<char> mask = [] {
    std::vector<char> rows(kRows * kRows, 1);
    for (size_t row = 0; row < kRows; ++row)
      memset(&rows[row * kRows], 0, row + 1);
    return rows;
  }();
  return constant(stream, mask.data(), ACL_BOOL, kRows, kRows);
}

/// A list of `count` elements, each converted to a `T`.
template <typename T, typename Element>
Tensor upload(Stream &stream, aclDataType type, const Element *elements,
              size_t count) {
  Tensor list = allocate(stream, type, count);
  if (count == 0)
    return list;
  std::vector<char> &bytes = list.memory.block->hostStorage;
  bytes.resize(count * sizeof(T));
  for (size_t i = 0; i < count; ++i) {
    T element = static_cast<T>(elements[i]);
    memcpy(&bytes[i * sizeof(T)], &element, sizeof(T));
  }
  setHostCopy(list, bytes.data());
  return list;
}

template <typename T, typename... Scalars>
Tensor uploadScalars(Stream &stream, aclDataType type, Scalars... scalars) {
  const T elements[] = {static_cast<T>(scalars)..., T()};
  return upload<T>(stream, type, elements, sizeof...(scalars));
}

template <typename T>
Tensor uploadArray(Stream &stream, aclDataType type, const IntArray &array) {
  return upload<T>(stream, type, array.data(), array.size());
}

//===----------------------------------------------------------------------===//
// To the host
//===----------------------------------------------------------------------===//

/// Leaves `target` as it is if `isOptional` and the entry must not wait.
inline void read(Stream &stream, void *target, const Tensor &source,
                 bool isOptional) {
  size_t bytes = source.countBytes();
  if (bytes == 0)
    return;
  if (const char *host = source.memory.block->hostCopy)
    memcpy(target, host + source.offset, bytes);
  else if (!stream.download(target, source.getData(), bytes) && !isOptional)
    fail("%sthe host needs a value that only the device has, and this entry "
         "never waits; pass the value as a scalar or an integer list, or call "
         "the blocking entry",
         stream.errorPrefix);
}

template <typename T>
T load(Stream &stream, const Tensor &tensor, int64_t position) {
  T element = T();
  read(stream, &element, view(tensor, position), /*isOptional=*/false);
  return element;
}

inline IntArray download(Stream &stream, const Tensor &list, bool orZeros) {
  IntArray entries(list.sizes[0]);
  char *bytes = reinterpret_cast<char *>(entries.data());
  read(stream, bytes, list, orZeros);
  // Widens in place, from the back.
  for (size_t i = entries.size(); list.type == ACL_INT32 && i-- > 0;) {
    int32_t narrow;
    memcpy(&narrow, bytes + i * sizeof(narrow), sizeof(narrow));
    entries[i] = narrow;
  }
  return entries;
}

template <typename T>
T getScalar(Stream &stream, const NSATensor *arguments, int index,
            aclDataType type) {
  Tensor tensor = getArgument(stream, arguments, index, type, kScalar, {});
  stream.synchronize();
  return load<T>(stream, tensor, 0);
}

} // namespace
} // namespace nsa_ascend
