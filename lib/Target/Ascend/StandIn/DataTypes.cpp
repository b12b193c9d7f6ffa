//===- DataTypes.cpp - Numbers in the stand-in's memory -------------------===//

#include "Target/Ascend/StandIn/DataTypes.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace nsa_stand_in;

template <typename To, typename From>
static To bitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

//===----------------------------------------------------------------------===//
// Floats of 16 bits
//===----------------------------------------------------------------------===//

static float roundToEven(double value, aclDataType type) {
  bool isBF16 = type == ACL_BF16;
  double magnitude = std::fabs(value);
  if (magnitude >= (isBF16 ? 0x1.ffp127 : 0x1.ffep15))
    return value < 0 ? -INFINITY : INFINITY;
  // Adding a number whose last place is that of the result does the rounding.
  double normal = std::max(magnitude, isBF16 ? 0x1p-126 : 0x1p-14);
  auto binade = bitCast<double>(bitCast<uint64_t>(normal) >> 52 << 52);
  double shifter = binade * (isBF16 ? 0x1p45 : 0x1p42);
  return static_cast<float>(
      std::copysign(magnitude + shifter - shifter, value));
}

float nsa_stand_in::roundToHalf(float value, aclDataType type, Ties ties) {
  // The nudge is too small to move anything but a tie.
  return roundToEven(value * (ties == Ties::ToEven ? 1 : 1 + 0x1p-40), type);
}

static float decodeHalf(uint32_t bits, aclDataType type) {
  if (type == ACL_BF16)
    return bitCast<float>(bits << 16);
  uint32_t rest = bits & 0x7fff;
  float magnitude = rest > 0x7c00    ? NAN
                    : rest == 0x7c00 ? INFINITY
                                     : bitCast<float>(rest << 13) * 0x1p112F;
  return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t encodeHalf(double value, aclDataType type) {
  if (std::isnan(value))
    return 0x7fff;
  float rounded = roundToEven(value, type);
  if (type == ACL_BF16)
    return bitCast<uint32_t>(rounded) >> 16;
  uint32_t rest = bitCast<uint32_t>(std::fabs(rounded) * 0x1p-112F) >> 13;
  return (std::signbit(rounded) ? 0x8000 : 0) | std::min(rest, 0x7c00U);
}

//===----------------------------------------------------------------------===//
// All types
//===----------------------------------------------------------------------===//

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

int64_t nsa_stand_in::getElementSize(aclDataType type) {
  return withStorage(type, [](auto zero) { return sizeof(zero); });
}

/// A bool is below an integer, which is below a float.
static int getCategory(aclDataType type) {
  return isIn(type, kFloats) ? 2 : type != ACL_BOOL;
}

aclDataType nsa_stand_in::promote(aclDataType lhs, aclDataType rhs) {
  if (getCategory(lhs) != getCategory(rhs))
    return getCategory(lhs) > getCategory(rhs) ? lhs : rhs;
  if (typeSet(lhs, rhs) == kHalves)
    return ACL_FLOAT;
  if (typeSet(lhs, rhs) == typeSet(ACL_INT8, ACL_UINT8))
    return ACL_INT16;
  return getElementSize(lhs) > getElementSize(rhs) ? lhs : rhs;
}

bool nsa_stand_in::canCast(aclDataType from, aclDataType to) {
  return getCategory(from) <= getCategory(to);
}

Number nsa_stand_in::loadNumber(const char *address, aclDataType type) {
  return withStorage(type, [&](auto stored) -> Number {
    std::memcpy(&stored, address, sizeof(stored));
    if constexpr (std::is_same_v<decltype(stored), uint16_t>)
      if (isIn(type, kHalves))
        return decodeHalf(stored, type);
    return stored;
  });
}

void nsa_stand_in::storeNumber(char *address, aclDataType type, Number value) {
  withStorage(type, [&](auto stored) {
    if constexpr (std::is_floating_point_v<decltype(stored)>)
      stored = value;
    else if (isIn(type, kHalves))
      stored = encodeHalf(static_cast<double>(value), type);
    else if (type == ACL_BOOL)
      stored = value != 0;
    else if (std::fabs(value) < 0x1p64L)
      stored = value < 0 ? -static_cast<uint64_t>(-value)
                         : static_cast<uint64_t>(value);
    std::memcpy(address, &stored, sizeof(stored));
  });
}

Number nsa_stand_in::convert(Number value, aclDataType type) {
  char element[sizeof(int64_t)];
  storeNumber(element, type, value);
  return loadNumber(element, type);
}
