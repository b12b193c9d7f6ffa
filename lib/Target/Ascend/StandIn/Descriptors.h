//===- Descriptors.h - What aclnn's handles point to ------------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_DESCRIPTORS_H
#define LIB_TARGET_ASCEND_STANDIN_DESCRIPTORS_H

#include "Target/Ascend/StandIn/Device.h"
#include "Target/Ascend/StandIn/View.h"
#include "aclnn/acl_meta.h"

struct aclTensor : nsa_stand_in::Object {
  /// Has no data until an operator reads it.
  nsa_stand_in::View view;
  const char *address;
  /// The bytes from `address` to the first element, and to the storage's end.
  int64_t offsetBytes, storageBytes;
};

struct aclScalar : nsa_stand_in::Object {
  nsa_stand_in::Number value;
  aclDataType type;
};

struct aclIntArray : nsa_stand_in::Object {
  nsa_stand_in::Sizes values;
};

struct aclTensorList : nsa_stand_in::Object {
  std::vector<const aclTensor *> tensors;
};

#endif // LIB_TARGET_ASCEND_STANDIN_DESCRIPTORS_H
