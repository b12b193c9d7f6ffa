//===- Tensor.cpp - A tensor in nsa-run's memory --------------------------===//

#include "nsa-run/Tensor.h"

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <cstring>

using namespace llvm;
using namespace mlir;
using namespace mlir::nsa;

/// A cache line, and the widest vector.
static constexpr size_t kTensorAlignment = 64;

namespace {
/// f16 or bf16. APFloat is several times slower, which shows in large inputs.
struct ShortFloat {
  explicit ShortFloat(ElementType element)
      : fractionBits(element.kind == ElementType::BFloat ? 7 : 10),
        bias(element.kind == ElementType::BFloat ? 127 : 15),
        infinity((2 * bias + 1) << fractionBits) {}

  uint16_t encode(double value) const {
    int sign = std::signbit(value) ? kSignBit : 0;
    if (std::isnan(value))
      return sign | infinity | 1 << (fractionBits - 1);
    int exponent = std::max(std::ilogb(value), 1 - bias);
    if (exponent > bias)
      return sign | infinity;
    // A significand that rounds up carries into the exponent by itself.
    long significand =
        std::lrint(std::ldexp(std::fabs(value), fractionBits - exponent));
    return sign | (((exponent + bias - 1) << fractionBits) + significand);
  }

  double decode(uint16_t bits) const {
    int magnitude = bits & ~kSignBit;
    int exponent = std::max(magnitude >> fractionBits, 1);
    double value = std::ldexp(magnitude - ((exponent - 1) << fractionBits),
                              exponent - bias - fractionBits);
    if (magnitude >= infinity)
      value = magnitude == infinity ? INFINITY : NAN;
    return bits & kSignBit ? -value : value;
  }

  static constexpr int kSignBit = 0x8000;
  int fractionBits, bias, infinity;
};
} // namespace

static bool isShortFloat(ElementType element) {
  return element.isFloat() && element.bytes == 2;
}

/// Calls `action` with a value of the C++ type that stores `element`.
template <typename Action>
static auto withStorageType(ElementType element, Action action) {
  bool isSigned = element.kind == ElementType::Signed;
  if (element.isFloat() && !isShortFloat(element))
    return element.bytes == 4 ? action(float()) : action(double());
  switch (element.bytes) {
  case 1:
    return isSigned ? action(int8_t()) : action(uint8_t());
  case 2:
    return isSigned ? action(int16_t()) : action(uint16_t());
  case 4:
    return isSigned ? action(int32_t()) : action(uint32_t());
  default:
    return isSigned ? action(int64_t()) : action(uint64_t());
  }
}

bool nsa::canHold(ElementType element, Number value) {
  if (element.isFloat())
    return true;
  if (element.kind == ElementType::Bool)
    return value == 0 || value == 1;
  return value == std::trunc(value) && withStorageType(element, [&](auto zero) {
           using Limits = std::numeric_limits<decltype(zero)>;
           return value >= Limits::min() && value <= Limits::max();
         });
}

Number nsa::roundTo(ElementType element, Number value) {
  if (isShortFloat(element)) {
    ShortFloat format(element);
    return format.decode(format.encode(value));
  }
  return element.bytes == 4 ? float(value) : double(value);
}

std::string nsa::formatNumber(ElementType element, Number value) {
  if (std::isnan(value))
    return "nan";
  char text[64];
  if (!element.isFloat() ||
      (value == std::trunc(value) && std::fabs(value) < 1e9)) {
    std::snprintf(text, sizeof(text), "%.0Lf", value);
    return text;
  }
  for (int digits = 1; digits <= std::numeric_limits<double>::max_digits10;
       ++digits) {
    std::snprintf(text, sizeof(text), "%.*Lg", digits, value);
    if (roundTo(element, std::strtod(text, nullptr)) == value)
      break;
  }
  return text;
}

Error nsa::checkLimits(const ValueType &type) {
  if (type.shape.size() > NSA_MAX_RANK)
    return createStringError("the rank is " + Twine(type.shape.size()) +
                             ", and the most is " + Twine(int(NSA_MAX_RANK)));
  if (!type.getByteSize())
    return createStringError("the size of " + type.str() +
                             " overflows 64 bits");
  return Error::success();
}

Expected<Tensor> Tensor::allocate(ValueType type) {
  if (Error error = checkLimits(type))
    return error;
  int64_t bytes = *type.getByteSize();
  void *data = pool::allocate(kTensorAlignment, bytes);
  if (!data)
    return createStringError("not enough memory for the " + Twine(bytes) +
                             " bytes of " + type.str());
  return Tensor(std::move(type), data);
}

Number Tensor::get(size_t index) const {
  Number stored = withStorageType(type.element, [&](auto element) {
    std::memcpy(&element, data.get() + index * sizeof(element),
                sizeof(element));
    return Number(element);
  });
  return isShortFloat(type.element) ? ShortFloat(type.element).decode(stored)
                                    : stored;
}

void Tensor::set(size_t index, Number value) {
  if (isShortFloat(type.element)) {
    reinterpret_cast<uint16_t *>(data.get())[index] =
        ShortFloat(type.element).encode(value);
    return;
  }
  withStorageType(type.element, [&](auto zero) {
    reinterpret_cast<decltype(zero) *>(data.get())[index] = value;
  });
}

Expected<Tensor> Tensor::cast(ElementType element) const {
  Expected<Tensor> result = allocate({element, type.shape});
  for (size_t index = 0, end = size(); result && index < end; ++index) {
    Number value = get(index);
    if (!canHold(element, value))
      return createStringError("element " + formatIndex(index) + " is " +
                               formatNumber(type.element, value) + ", which " +
                               element.getName() + " cannot hold");
    result->set(index, value);
  }
  return result;
}

std::string Tensor::formatIndex(size_t index) const {
  SmallVector<std::string> position;
  for (int64_t size : reverse(type.shape)) {
    position.push_back(std::to_string(index % size));
    index /= size;
  }
  return "[" + join(reverse(position), ", ") + "]";
}
