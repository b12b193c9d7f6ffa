//===- DataTypes.cpp - Numbers in the stand-in's memory -------------------===//

#include "Target/Ascend/StandIn/DataTypes.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

using namespace nsa_stand_in;

namespace {
/// A float of 16 bits.
struct HalfFormat {
  explicit HalfFormat(aclDataType type)
      : fractionBits(type == ACL_FLOAT16 ? 10 : 7),
        minExponent(type == ACL_FLOAT16 ? -14 : -126),
        infinity(0x7fff >> fractionBits << fractionBits) {}

  double decode(uint16_t bits) const {
    int magnitude = bits & 0x7fff;
    int binade = std::max((magnitude >> fractionBits) - 1, 0);
    double value = magnitude > infinity ? NAN
                   : magnitude == infinity
                       ? INFINITY
                       : std::ldexp(magnitude - (binade << fractionBits),
                                    minExponent + binade - fractionBits);
    return bits & 0x8000 ? -value : value;
  }

  uint16_t encode(double value) const {
    if (std::isnan(value))
      return 0x7fff;
    int sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isinf(value))
      return sign | infinity;
    int exponent = std::max(std::ilogb(value), minExponent);
    // A significand that rounds up to the next binade carries into the
    // exponent.
    int significand = static_cast<int>(
        std::nearbyint(std::ldexp(std::fabs(value), fractionBits - exponent)));
    return sign |
           std::min(((exponent - minExponent) << fractionBits) + significand,
                    infinity);
  }

  int fractionBits, minExponent, infinity;
};
} // namespace

/// Calls `action` with a zero of the C++ type that stores `type`.
template <typename Action>
static auto withStorage(aclDataType type, Action action) {
  switch (type) {
  case ACL_FLOAT:
    return action(float{});
  case ACL_DOUBLE:
    return action(double{});
  case ACL_INT8:
    return action(int8_t{});
  case ACL_INT16:
    return action(int16_t{});
  case ACL_INT32:
    return action(int32_t{});
  case ACL_INT64:
    return action(int64_t{});
  case ACL_UINT8:
  case ACL_BOOL:
    return action(uint8_t{});
  case ACL_UINT16:
  case ACL_FLOAT16:
  case ACL_BF16:
    return action(uint16_t{});
  case ACL_UINT32:
    return action(uint32_t{});
  case ACL_UINT64:
    return action(uint64_t{});
  default:
    return decltype(action(0))();
  }
}

static bool isHalf(aclDataType type) {
  return type == ACL_FLOAT16 || type == ACL_BF16;
}

int64_t nsa_stand_in::getElementSize(aclDataType type) {
  return withStorage(type, [](auto zero) { return sizeof(zero); });
}

bool nsa_stand_in::isFloat(aclDataType type) {
  return isHalf(type) || type == ACL_FLOAT;
}

double nsa_stand_in::loadNumber(const char *address, aclDataType type) {
  double number = withStorage(type, [&](auto stored) {
    std::memcpy(&stored, address, sizeof(stored));
    return static_cast<double>(stored);
  });
  return isHalf(type) ? HalfFormat(type).decode(static_cast<uint16_t>(number))
                      : number;
}

void nsa_stand_in::storeNumber(char *address, aclDataType type, double value) {
  if (isHalf(type))
    value = HalfFormat(type).encode(value);
  else if (type == ACL_BOOL)
    value = value != 0;
  else if (type == ACL_UINT8 && value <= -1)
    value += 256;
  withStorage(type, [&](auto stored) {
    stored = static_cast<decltype(stored)>(value);
    std::memcpy(address, &stored, sizeof(stored));
  });
}

bool nsa_stand_in::fits(double value, aclDataType type) {
  if (type == ACL_BF16 || type == ACL_BOOL || type == ACL_DOUBLE)
    return true;
  if (isFloat(type))
    return !std::isfinite(value) ||
           std::fabs(value) <= (type == ACL_FLOAT ? FLT_MAX : 65504);
  if (type == ACL_UINT8)
    return std::fabs(value) <= 255;
  double end = std::ldexp(1, 8 * static_cast<int>(getElementSize(type)) - 1);
  return value >= -end && value < end;
}
