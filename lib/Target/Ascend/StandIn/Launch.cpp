//===- Launch.cpp - The two phases of an aclnn call -----------------------===//

#include "Target/Ascend/StandIn/Launch.h"

#include <algorithm>

using namespace nsa_stand_in;

struct aclOpExecutor : Object {
  aclOpExecutor(const char *firstPhase, Plan plan)
      : firstPhase(firstPhase), plan(std::move(plan)) {}

  std::string firstPhase;
  Plan plan;
  bool isRepeatable = false;
};

//===----------------------------------------------------------------------===//
// Plans
//===----------------------------------------------------------------------===//

template <typename T>
const T &Plan::use(const T *handle) {
  expect(handle, ACLNN_ERR_PARAM_NULLPTR, "a descriptor is null");
  descriptors.push_back(device.find<T>(handle, ACLNN_ERR_PARAM_INVALID));
  return *handle;
}

View Plan::access(const aclTensor *tensor, Types types, bool isWrite) {
  View view = use(tensor).view;
  expectValid(view.rank() <= 8, "a tensor's rank is above 8");
  expectValid(isIn(view.type, types), "a data type is not supported");
  expectValid(view.type != ACL_BF16 || chip.hasBF16, "this chip has no bf16");
  if (view.count() == 0)
    return view;
  if (!view.isContiguous())
    workspaceSize += alignUp(view.countBytes(), 512);
  try {
    char *begin = device.resolve(tensor->address, tensor->storageBytes, blocks);
    view.data = begin + tensor->offsetBytes;
    accesses.push_back({view, begin, begin + tensor->storageBytes, isWrite});
  } catch (const Refusal &refusal) {
    addressFault = refusal;
  }
  return view;
}

View Plan::read(const aclTensor *tensor, Types types) {
  return access(tensor, types, /*isWrite=*/false);
}

View Plan::write(const aclTensor *tensor, Types types) {
  View view = access(tensor, types, /*isWrite=*/true);
  for (int64_t axis = 0; axis < view.rank() && view.count() > 0; ++axis)
    expectValid(view.sizes[axis] == 1 || view.strides[axis] > 0,
                "a result has a stride of 0");
  return view;
}

std::vector<View> Plan::read(const aclTensorList *list, Types types) {
  std::vector<View> views;
  for (const aclTensor *tensor : use(list).tensors)
    views.push_back(read(tensor, types));
  return views;
}

Sizes Plan::read(const aclIntArray *array) { return use(array).values; }

aclScalar Plan::read(const aclScalar *scalar) { return use(scalar); }

/// Whether a kernel would work directly on bytes that both have. The wrappers
/// stage every view that is not contiguous.
static bool collide(const View &lhs, const View &rhs) {
  return lhs.isContiguous() && rhs.isContiguous() &&
         lhs.data < rhs.data + rhs.countBytes() &&
         rhs.data < lhs.data + lhs.countBytes();
}

Stream::Task Plan::getTask(void *workspace, uint64_t size) const {
  if (addressFault)
    throw Refusal(*addressFault);
  expectValid(size >= workspaceSize,
              "the workspace is smaller than the first phase asked for");
  Uses uses = blocks;
  char *scratch = nullptr;
  if (size > 0) {
    expect(workspace, ACLNN_ERR_PARAM_NULLPTR, "the workspace is null");
    expectValid(reinterpret_cast<uintptr_t>(workspace) % kAlignment == 0,
                "the workspace is not aligned to 64 bytes");
    scratch = device.resolve(workspace, size, uses);
  }

  // What a kernel is free to overwrite is spoilt, so that relying on it shows:
  // its workspace, and the spare bytes after the storage of each result.
  std::vector<std::pair<char *, int64_t>> spoilt = {{scratch, workspaceSize}};
  for (const Access &access : accesses) {
    const View &view = access.view;
    expectValid(access.end <= scratch ||
                    access.begin >= scratch + workspaceSize,
                "the workspace overlaps a tensor");
    if (!access.isWrite)
      continue;
    int64_t bytes = access.end - access.begin;
    spoilt.emplace_back(access.end, chip.getRoom(bytes) - bytes);
    for (const Access &other : accesses)
      expectValid(&other == &access || !collide(view, other.view) ||
                      (worksInPlace && view.data == other.view.data &&
                       view.count() == other.view.count() &&
                       view.countBytes() == other.view.countBytes()),
                  "a result overlaps another tensor");
  }
  auto run = [kernel = kernel, spoilt] {
    kernel();
    for (auto [begin, bytes] : spoilt)
      std::fill_n(begin, bytes, kPoison);
  };
  return {run, std::move(uses)};
}

//===----------------------------------------------------------------------===//
// Executors
//===----------------------------------------------------------------------===//

aclnnStatus nsa_stand_in::planLaunch(const char *name, uint64_t *workspaceSize,
                                     aclOpExecutor **executor,
                                     const std::function<void(Plan &)> &build) {
  return Device::call(name, ACLNN_ERR_INNER, [&](Device &device) {
    expect(workspaceSize && executor, ACLNN_ERR_PARAM_NULLPTR,
           "the address of the workspace size or of the executor is null");
    device.expectContext();
    Plan plan(device);
    build(plan);
    *workspaceSize = plan.workspaceSize;
    *executor = device.add(aclOpExecutor(name, std::move(plan)));
  });
}

aclnnStatus nsa_stand_in::queueLaunch(const char *name, void *workspace,
                                      uint64_t workspaceSize,
                                      aclOpExecutor *executor,
                                      aclrtStream stream) {
  // The second phase frees its executor, whether or not it succeeds.
  auto consume = [&](Device &device) {
    expect(executor, ACLNN_ERR_PARAM_NULLPTR, "the executor is null");
    aclOpExecutor planned =
        *device.find<aclOpExecutor>(executor, ACLNN_ERR_PARAM_INVALID);
    if (!planned.isRepeatable)
      device.destroy<aclOpExecutor>(executor, ACLNN_ERR_PARAM_INVALID);
    return planned;
  };
  auto queue = [&](Device &device) {
    aclOpExecutor planned = consume(device);
    expectValid(planned.firstPhase == name + std::string("GetWorkspaceSize"),
                "the executor belongs to another operator");
    device.getStream(stream).tasks.push_back(
        planned.plan.getTask(workspace, workspaceSize));
    ++device.counters.launches;
  };
  return Device::call(name, ACLNN_ERR_RUNTIME_ERROR, queue, consume);
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor) {
  return Device::call(__func__, ACLNN_ERR_INNER, [&](Device &device) {
    auto planned =
        device.find<aclOpExecutor>(executor, ACLNN_ERR_INNER_NULLPTR);
    expect(planned->plan.canRepeat, ACLNN_ERR_INNER,
           "the executor cannot be repeated");
    planned->isRepeatable = true;
  });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor) {
  return Device::release(__func__, ACLNN_ERR_INNER, [&](Device &device) {
    device.destroy<aclOpExecutor>(executor, ACLNN_ERR_INNER);
  });
}
