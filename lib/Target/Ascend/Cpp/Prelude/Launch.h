//===- Launch.h - The two phases of an aclnn call ---------------*- C++ -*-===//

namespace nsa_ascend {
namespace {

/// The state between the two phases of an aclnn call.
class Launch {
public:
  Launch(Stream &owner, const char *name)
      : stream(owner.handle), owner(owner), name(name) {}
  Launch(const Launch &) = delete;

  /// It has something left to destroy only after an error, which a later one
  /// must not hide.
  ~Launch() {
    const char *call = nullptr;
    while (destroyNext(call), call) {
    }
  }

  /// Whether to make the first phase of a call on these `tensors`.
  bool isNeeded(std::initializer_list<const Tensor *> tensors) const {
    for (const Tensor *tensor : tensors)
      if (tensor->countBytes() == 0)
        return false;
    for (const Tensor *tensor : tensors)
      owner.prepare(*tensor);
    return owner.depth != Stream::SizesOnly;
  }

  /// A kernel may write past the end of a tensor's storage, so the storage is
  /// the whole block.
  aclTensor *describe(const Tensor &tensor) {
    size_t rank = tensor.sizes.size();
    IntArray strides = tensor.strides, storage = tensor.sizes;
    if (strides.empty()) {
      strides.resize(rank);
      for (size_t i = rank, extent = 1; i-- > 0; extent *= tensor.sizes[i])
        strides[i] = extent;
    }
    const Block &block = *tensor.memory.block;
    int64_t elementSize = getElementSize(tensor.type);
    if (!tensor.strides.empty() ||
        block.bytes != static_cast<size_t>(tensor.countBytes()))
      storage = {static_cast<int64_t>(block.bytes) / elementSize};
    aclTensor *&descriptor = tensors.emplace_back();
    descriptor =
        aclCreateTensor(tensor.sizes.data(), rank, tensor.type, strides.data(),
                        tensor.offset / elementSize, ACL_FORMAT_ND,
                        storage.data(), storage.size(), block.data);
    requireCreated(descriptor, "aclCreateTensor");
    return descriptor;
  }

  aclIntArray *describe(const IntArray &array) {
    aclIntArray *&descriptor = arrays.emplace_back();
    descriptor = aclCreateIntArray(array.data(), array.size());
    requireCreated(descriptor, "aclCreateIntArray");
    return descriptor;
  }

  aclScalar *describe(float value) { return describe(&value, ACL_FLOAT); }
  aclScalar *describe(int32_t value) { return describe(&value, ACL_INT32); }

  /// Takes the status of the first phase, and provides the workspace. Tells
  /// whether to make the second phase.
  bool plan(aclnnStatus status) {
    owner.check(status, name, "GetWorkspaceSize");
    isPlanned = true;
    if (workspaceSize > 0)
      workspace = owner.getWorkspace(workspaceSize);
    if (owner.depth == Stream::Everything)
      return true;
    destroyAll();
    return false;
  }

  /// Takes the status of the second phase, which has freed the executor.
  void run(aclnnStatus status) {
    isPlanned = false;
    owner.check(status, name);
    destroyAll();
  }

  aclrtStream stream;
  aclOpExecutor *executor = nullptr;
  uint64_t workspaceSize = 0;
  void *workspace = nullptr;

private:
  aclScalar *describe(void *value, aclDataType type) {
    scalar = aclCreateScalar(value, type);
    requireCreated(scalar, "aclCreateScalar");
    return scalar;
  }

  void requireCreated(const void *descriptor, const char *call) const {
    if (descriptor)
      return;
    const char *cause = aclGetRecentErrMsg();
    fail("%s%s failed%s%s", owner.errorPrefix, call, cause ? ": " : "",
         cause ? cause : "");
  }

  /// Makes one `call` towards destroying everything, or sets it to null.
  int destroyNext(const char *&call) {
    auto pop = [](auto &descriptors) {
      auto *last = descriptors.back();
      descriptors.pop_back();
      return last;
    };
    if (std::exchange(isPlanned, false)) {
      call = "aclDestroyAclOpExecutor";
      return aclDestroyAclOpExecutor(executor);
    }
    if (!tensors.empty()) {
      call = "aclDestroyTensor";
      return aclDestroyTensor(pop(tensors));
    }
    if (!arrays.empty()) {
      call = "aclDestroyIntArray";
      return aclDestroyIntArray(pop(arrays));
    }
    call = scalar ? "aclDestroyScalar" : nullptr;
    return scalar ? aclDestroyScalar(std::exchange(scalar, nullptr)) : 0;
  }

  void destroyAll() {
    const char *call = nullptr;
    do {
      int status = destroyNext(call);
      owner.check(status, call);
    } while (call);
  }

  Stream &owner;
  const char *name;
  bool isPlanned = false;
  std::vector<aclTensor *> tensors;
  std::vector<aclIntArray *> arrays;
  aclScalar *scalar = nullptr;
};

} // namespace
} // namespace nsa_ascend
