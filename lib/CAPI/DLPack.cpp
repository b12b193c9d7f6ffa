//===- DLPack.cpp - Between DLPack and the calling convention -------------===//

#include "CAPI/DLPack.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Alignment.h"

#include <cstring>

using namespace llvm;
using namespace mlir;
using namespace mlir::nsa;

/// kDLBool, which came with DLPack 0.8.
static constexpr uint8_t kBoolCode = 6;

static constexpr std::pair<uint8_t, ElementType::Kind> kKindCodes[] = {
    {kBoolCode, ElementType::Bool},
    {kDLInt, ElementType::Signed},
    {kDLUInt, ElementType::Unsigned},
    {kDLFloat, ElementType::Float},
    {kDLBfloat, ElementType::BFloat}};

static std::optional<ElementType> getElementType(DLDataType type) {
  for (auto [code, kind] : kKindCodes)
    if (code == type.code && type.lanes == 1 && type.bits % 8 == 0)
      return ElementType::get(kind, type.bits / 8);
  return std::nullopt;
}

DLDataType nsa::getDataType(ElementType element) {
  const auto *named = find_if(
      kKindCodes, [&](auto pair) { return pair.second == element.kind; });
  return {named->first, uint8_t(element.bytes * 8), /*lanes=*/1};
}

Expected<ValueType> nsa::getValueType(const DLTensor &tensor) {
  std::optional<ElementType> element = getElementType(tensor.dtype);
  if (!element)
    return createStringError("it has the DLPack type code %d, of %d bits and "
                             "%d lanes",
                             tensor.dtype.code, tensor.dtype.bits,
                             tensor.dtype.lanes);
  if (tensor.ndim < 0 || tensor.ndim > NSA_MAX_RANK)
    return createStringError("its rank is %d, and the most is %d", tensor.ndim,
                             NSA_MAX_RANK);
  if (tensor.ndim && !tensor.shape)
    return createStringError("its shape is null");
  ValueType type{*element, {tensor.shape, tensor.shape + tensor.ndim}};
  if (!type.getByteSize())
    return createStringError("it is " + type.str() +
                             ", whose size is negative or overflows 64 bits");
  return type;
}

static bool isRowMajor(const DLTensor &tensor) {
  int64_t stride = 1;
  for (int axis = tensor.ndim - 1; tensor.strides && axis >= 0; --axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != stride)
      return false;
    stride *= tensor.shape[axis];
  }
  return true;
}

/// Copies the axes from `axis` on, and gives the end of what it wrote.
static char *gather(const DLTensor &tensor, int axis, const char *source,
                    char *destination) {
  int64_t width = tensor.dtype.bits / 8;
  if (axis == tensor.ndim)
    return std::copy_n(source, width, destination);
  if (axis + 1 == tensor.ndim && tensor.strides[axis] == 1)
    return std::copy_n(source, tensor.shape[axis] * width, destination);
  for (int64_t index = 0; index < tensor.shape[axis]; ++index)
    destination =
        gather(tensor, axis + 1, source + index * tensor.strides[axis] * width,
               destination);
  return destination;
}

Expected<DenseElements> DenseElements::get(const DLTensor &tensor,
                                           const ValueType &type) {
  if (tensor.device.device_type != kDLCPU &&
      tensor.device.device_type != kDLCUDAHost &&
      tensor.device.device_type != kDLROCMHost)
    return createStringError("it is not in the CPU's memory");
  size_t size = *type.getByteSize();
  DenseElements elements{static_cast<const char *>(tensor.data)};
  if (size == 0)
    return elements;
  if (!elements.data)
    return createStringError("its data is null");
  elements.data += tensor.byte_offset;
  if (isRowMajor(tensor) &&
      isAddrAligned(Align(type.element.bytes), elements.data))
    return elements;

  elements.copy.reset(static_cast<char *>(std::malloc(size)));
  if (!elements.copy)
    return createStringError("there is no memory for a dense copy of it");
  if (isRowMajor(tensor))
    std::memcpy(elements.copy.get(), elements.data, size);
  else
    gather(tensor, /*axis=*/0, elements.data, elements.copy.get());
  elements.data = elements.copy.get();
  return elements;
}

template <typename Managed>
Managed *nsa::toDLPack(const NSATensor &result, ElementType element,
                       void *block, void (*release)(void *)) {
  struct Owner {
    Managed managed;
    NSATensor result;
    void *block;
    void (*release)(void *);
    int64_t strides[NSA_MAX_RANK];
  };
  auto *owner = new Owner();
  owner->result = result;
  owner->block = block;
  owner->release = release;
  // Unsigned, as the sizes of an empty tensor may overflow.
  uint64_t stride = 1;
  for (int64_t axis = result.rank - 1; axis >= 0; --axis) {
    owner->strides[axis] = stride;
    stride *= result.sizes[axis];
  }
  Managed &managed = owner->managed;
  managed.dl_tensor = {result.data,         {kDLCPU, 0},
                       int(result.rank),    getDataType(element),
                       owner->result.sizes, owner->strides,
                       /*byte_offset=*/0};
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>)
    managed.version = {1, 0};
  managed.manager_ctx = owner;
  managed.deleter = [](Managed *self) {
    auto *dying = static_cast<Owner *>(self->manager_ctx);
    dying->release(dying->block);
    delete dying;
  };
  return &managed;
}

template DLManagedTensor *nsa::toDLPack(const NSATensor &, ElementType, void *,
                                        void (*)(void *));
template DLManagedTensorVersioned *nsa::toDLPack(const NSATensor &, ElementType,
                                                 void *, void (*)(void *));
