//===- Launch.cpp - The stand-in's descriptors and executors --------------===//

#include "Target/Ascend/StandIn/Launch.h"

#include <algorithm>

using namespace nsa_stand_in;

struct aclTensor : Object {
  View view;
  const char *address;
  /// The bytes from `address` to the first element, and to the storage's end.
  int64_t offsetBytes, storageBytes;
};

struct aclScalar : Object {
  double value;
};

struct aclIntArray : Object {
  Sizes values;
};

struct aclOpExecutor : Object {
  std::string firstPhase;
  uint64_t workspaceSize;
  Stream::Task task;
  bool isRepeatable = false;
};

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

static int64_t countElements(const Sizes &sizes) {
  if (std::count(sizes.begin(), sizes.end(), 0))
    return 0;
  int64_t count = 1;
  for (int64_t size : sizes)
    expectValid(!__builtin_mul_overflow(count, size, &count) &&
                    count <= INT64_MAX / 8,
                "the number of elements overflows");
  return count;
}

int64_t View::count() const { return countElements(sizes); }

char *View::at(int64_t position) const {
  int64_t offset = position;
  if (!isContiguous) {
    offset = 0;
    for (int64_t dim = rank() - 1; dim >= 0; position /= sizes[dim--])
      offset += position % sizes[dim] * strides[dim];
  }
  return data + offset * getElementSize(type);
}

View View::broadcastTo(const Sizes &shape) const {
  if (shape == sizes)
    return *this;
  View result = {shape, Sizes(shape.size(), 0), type, data, false};
  for (int64_t back = 1; back <= rank(); ++back)
    if (sizes.end()[-back] != 1)
      result.strides.end()[-back] = strides.end()[-back];
  return result;
}

Sizes nsa_stand_in::broadcastShapes(const Sizes &lhs, const Sizes &rhs) {
  if (lhs.size() < rhs.size())
    return broadcastShapes(rhs, lhs);
  Sizes shape = lhs;
  auto size = shape.rbegin();
  for (auto other = rhs.rbegin(); other != rhs.rend(); ++other, ++size) {
    expectValid(*size == *other || *size == 1 || *other == 1,
                "the shapes do not broadcast");
    if (*size == 1)
      *size = *other;
  }
  return shape;
}

//===----------------------------------------------------------------------===//
// Descriptors
//===----------------------------------------------------------------------===//

template <typename T, typename Make>
static T *create(const char *name, Make make) {
  T *created = nullptr;
  Device::call(name, ACLNN_ERR_INNER,
               [&](Device &device) { created = device.add(make()); });
  return created;
}

template <typename T>
static aclnnStatus destroy(const char *name, const T *handle) {
  auto body = [&](Device &device) {
    if (handle)
      device.destroy<T>(handle, ACLNN_ERR_PARAM_INVALID);
  };
  return Device::call(name, ACLNN_ERR_INNER, body, body);
}

static Sizes copySizes(const int64_t *values, uint64_t count) {
  expectValid(values || count == 0, "an array is null");
  Sizes sizes(values, values + count);
  for (int64_t size : sizes)
    expectValid(size >= 0, "a size or a stride is negative");
  return sizes;
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum,
                           aclDataType dataType, const int64_t *stride,
                           int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum,
                           void *tensorData) {
  return create<aclTensor>(__func__, [&] {
    int64_t elementSize = getElementSize(dataType);
    expectValid(elementSize > 0, "the data type is unknown");
    expectValid(format == ACL_FORMAT_ND, "the stand-in knows only format ND");
    expectValid(reinterpret_cast<uintptr_t>(tensorData) % 32 == 0,
                "the data is not aligned to 32 bytes");
    int64_t storage = countElements(copySizes(storageDims, storageDimsNum));
    expectValid(offset >= 0 && offset <= storage,
                "the offset is outside the storage");

    aclTensor tensor;
    View &view =
        tensor.view = {copySizes(viewDims, viewDimsNum),
                       copySizes(stride, viewDimsNum), dataType, nullptr, true};
    int64_t last = offset, dense = 1;
    for (int64_t dim = view.count() ? view.rank() - 1 : -1; dim >= 0; --dim) {
      int64_t steps = view.sizes[dim] - 1;
      expectValid(steps == 0 || view.strides[dim] <= (storage - last) / steps,
                  "the view reaches beyond the storage");
      last += steps * view.strides[dim];
      view.isContiguous &= steps == 0 || view.strides[dim] == dense;
      dense *= view.sizes[dim];
    }
    expectValid(view.count() == 0 || last < storage,
                "the view reaches beyond the storage");
    tensor.address = static_cast<char *>(tensorData);
    tensor.offsetBytes = offset * elementSize;
    tensor.storageBytes = storage * elementSize;
    return tensor;
  });
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType) {
  return create<aclScalar>(__func__, [&] {
    expectValid(value && getElementSize(dataType) > 0,
                "the value is null, or its type is unknown");
    aclScalar scalar;
    scalar.value = loadNumber(static_cast<char *>(value), dataType);
    return scalar;
  });
}

aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size) {
  return create<aclIntArray>(__func__, [&] {
    expectValid(value || size == 0, "the array is null");
    aclIntArray array;
    array.values.assign(value, value + size);
    return array;
  });
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor) {
  return destroy(__func__, tensor);
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar) {
  return destroy(__func__, scalar);
}

aclnnStatus aclDestroyIntArray(const aclIntArray *array) {
  return destroy(__func__, array);
}

template <typename T>
static const T &use(Plan &plan, const T *handle) {
  expect(handle, ACLNN_ERR_PARAM_NULLPTR, "a descriptor is null");
  plan.uses.push_back(plan.device.find<T>(handle, ACLNN_ERR_PARAM_INVALID));
  return *handle;
}

View Plan::read(const aclTensor *tensor) {
  View view = use(*this, tensor).view;
  expectValid(view.rank() <= 8, "a tensor's rank is above 8");
  if (view.count() > 0)
    view.data = device.resolve(tensor->address, tensor->storageBytes, uses) +
                tensor->offsetBytes;
  return view;
}

Sizes Plan::read(const aclIntArray *array) { return use(*this, array).values; }

double Plan::read(const aclScalar *scalar) { return use(*this, scalar).value; }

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
    aclOpExecutor planned;
    planned.firstPhase = name;
    planned.workspaceSize = *workspaceSize = plan.workspaceSize;
    planned.task = {std::move(plan.kernel), std::move(plan.uses)};
    *executor = device.add(std::move(planned));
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
    expectValid(workspaceSize >= planned.workspaceSize,
                "the workspace is smaller than the first phase asked for");
    if (workspaceSize > 0) {
      expect(workspace, ACLNN_ERR_PARAM_NULLPTR, "the workspace is null");
      device.resolve(workspace, workspaceSize, planned.task.uses);
    }
    device.getStream(stream).tasks.push_back(std::move(planned.task));
  };
  return Device::call(name, ACLNN_ERR_RUNTIME_ERROR, queue, consume);
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor) {
  return Device::call(__func__, ACLNN_ERR_INNER, [&](Device &device) {
    device.find<aclOpExecutor>(executor, ACLNN_ERR_INNER_NULLPTR)
        ->isRepeatable = true;
  });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor) {
  auto body = [&](Device &device) {
    bool isRepeatable =
        device.find<aclOpExecutor>(executor, ACLNN_ERR_INNER_NULLPTR)
            ->isRepeatable;
    expect(isRepeatable, ACLNN_ERR_INNER, "the executor is not repeatable");
    device.destroy<aclOpExecutor>(executor, ACLNN_ERR_INNER);
  };
  return Device::call(__func__, ACLNN_ERR_INNER, body, body);
}
