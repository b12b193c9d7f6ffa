//===- DataTypes.h - Numbers in the stand-in's memory -----------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_DATATYPES_H
#define LIB_TARGET_ASCEND_STANDIN_DATATYPES_H

#include "acl/acl_base.h"

namespace nsa_stand_in {

/// The bytes of an element, or 0 for an unknown type.
int64_t getElementSize(aclDataType type);
bool isFloat(aclDataType type);

double loadNumber(const char *address, aclDataType type);
/// A float rounds once, to nearest even. An integer must be in range.
void storeNumber(char *address, aclDataType type, double value);
/// Whether `value` is in the range of `type`, as CANN judges a scalar.
bool fits(double value, aclDataType type);

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_DATATYPES_H
