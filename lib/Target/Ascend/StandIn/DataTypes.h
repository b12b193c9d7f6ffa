//===- DataTypes.h - Numbers in the stand-in's memory -----------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_DATATYPES_H
#define LIB_TARGET_ASCEND_STANDIN_DATATYPES_H

#include "acl/acl_base.h"

namespace nsa_stand_in {

/// Holds an element of any type exactly, the 64-bit integers included.
using Number = long double;

/// A set of data types, with a bit for each.
using Types = uint32_t;

template <typename... Type>
constexpr Types typeSet(Type... types) {
  return ((Types{1} << types) | ...);
}

constexpr Types kHalves = typeSet(ACL_FLOAT16, ACL_BF16);
/// The floats that the AI cores compute with.
constexpr Types kCoreFloats = kHalves | typeSet(ACL_FLOAT);
constexpr Types kFloats = kCoreFloats | typeSet(ACL_DOUBLE);
constexpr Types kIndices = typeSet(ACL_INT32, ACL_INT64);
constexpr Types kMasks = typeSet(ACL_BOOL, ACL_UINT8);
/// What most operators take: all but the wide unsigned integers.
constexpr Types kCommonTypes =
    kFloats | kIndices | kMasks | typeSet(ACL_INT8, ACL_INT16);
constexpr Types kAllTypes =
    kCommonTypes | typeSet(ACL_UINT16, ACL_UINT32, ACL_UINT64);

inline bool isIn(aclDataType type, Types types) {
  return typeSet(type) & types;
}

/// The bytes of an element, or 0 for an unknown type.
int64_t getElementSize(aclDataType type);

/// The type in which an operator combines two others.
aclDataType promote(aclDataType lhs, aclDataType rhs);
/// Whether a result may be cast implicitly: never from a float to an integer,
/// or from either to a bool.
bool canCast(aclDataType from, aclDataType to);

Number loadNumber(const char *address, aclDataType type);
/// A float rounds to nearest even. An integer truncates, and wraps around.
void storeNumber(char *address, aclDataType type, Number value);
/// What is left of `value` once it is stored as `type`.
Number convert(Number value, aclDataType type);

/// Which way a kernel's cast to a 16-bit float takes a tie.
enum class Ties { ToEven, AwayFromZero };
float roundToHalf(float value, aclDataType type, Ties ties = Ties::ToEven);

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_DATATYPES_H
