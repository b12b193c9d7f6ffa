//===- Descriptors.cpp - What aclnn's handles point to --------------------===//

#include "Target/Ascend/StandIn/Descriptors.h"

using namespace nsa_stand_in;

template <typename T, typename Make>
static T *create(const char *name, Make make) {
  T *created = nullptr;
  Device::call(name, ACLNN_ERR_INNER,
               [&](Device &device) { created = device.add(make()); });
  return created;
}

template <typename T>
static aclnnStatus destroy(const char *name, const T *handle) {
  return Device::release(name, ACLNN_ERR_INNER, [&](Device &device) {
    if (handle)
      device.destroy<T>(handle, ACLNN_ERR_PARAM_INVALID);
  });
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
    expectValid(reinterpret_cast<uintptr_t>(tensorData) % kAlignment == 0,
                "the data is not aligned to 64 bytes");
    int64_t storage = countElements(copySizes(storageDims, storageDimsNum));
    expectValid(offset >= 0 && offset <= storage,
                "the offset is outside the storage");

    aclTensor tensor;
    View &view = tensor.view = {copySizes(viewDims, viewDimsNum),
                                copySizes(stride, viewDimsNum), dataType};
    int64_t last = offset;
    for (int64_t dim = view.count() ? view.rank() - 1 : -1; dim >= 0; --dim) {
      int64_t steps = view.sizes[dim] - 1;
      expectValid(steps == 0 || view.strides[dim] <= (storage - last) / steps,
                  "the view reaches beyond the storage");
      last += steps * view.strides[dim];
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
    scalar.type = dataType;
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

aclTensorList *aclCreateTensorList(const aclTensor *const *value,
                                   uint64_t size) {
  return create<aclTensorList>(__func__, [&] {
    expectValid(value || size == 0, "the array is null");
    aclTensorList list;
    list.tensors.assign(value, value + size);
    return list;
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

aclnnStatus aclDestroyTensorList(const aclTensorList *array) {
  return Device::release(__func__, ACLNN_ERR_INNER, [&](Device &device) {
    if (!array)
      return;
    auto tensors =
        device.find<aclTensorList>(array, ACLNN_ERR_PARAM_INVALID)->tensors;
    device.destroy<aclTensorList>(array, ACLNN_ERR_PARAM_INVALID);
    for (const aclTensor *tensor : tensors)
      device.destroy<aclTensor>(tensor, ACLNN_ERR_PARAM_INVALID);
  });
}
