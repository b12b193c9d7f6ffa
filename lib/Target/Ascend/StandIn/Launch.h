//===- Launch.h - What the stand-in's aclnn calls share ---------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_LAUNCH_H
#define LIB_TARGET_ASCEND_STANDIN_LAUNCH_H

#include "Target/Ascend/StandIn/DataTypes.h"
#include "Target/Ascend/StandIn/Device.h"
#include "aclnn/acl_meta.h"

namespace nsa_stand_in {

enum : aclnnStatus {
  ACLNN_ERR_PARAM_NULLPTR = 161001,
  ACLNN_ERR_PARAM_INVALID = 161002,
  ACLNN_ERR_RUNTIME_ERROR = 361001,
  ACLNN_ERR_INNER = 561000,
  ACLNN_ERR_INNER_TILING_ERROR = 561002,
  ACLNN_ERR_INNER_FIND_KERNEL_ERROR = 561003,
  ACLNN_ERR_INNER_NULLPTR = 561103,
};

using Sizes = std::vector<int64_t>;

inline void expectValid(bool condition, const char *cause) {
  expect(condition, ACLNN_ERR_PARAM_INVALID, cause);
}

/// A tensor as a kernel sees it.
struct View {
  int64_t rank() const { return static_cast<int64_t>(sizes.size()); }
  int64_t count() const;
  /// The element at a row-major position.
  char *at(int64_t position) const;
  double load(int64_t position) const { return loadNumber(at(position), type); }
  void store(int64_t position, double value) const {
    storeNumber(at(position), type, value);
  }
  /// The same elements, repeated to fill `shape`.
  View broadcastTo(const Sizes &shape) const;

  Sizes sizes, strides;
  aclDataType type;
  char *data;
  bool isContiguous;
};

/// Refuses shapes that do not broadcast.
Sizes broadcastShapes(const Sizes &lhs, const Sizes &rhs);

/// What the first phase of a call builds: the kernel, and all that it uses.
class Plan {
public:
  explicit Plan(Device &device) : device(device), chip(*device.chip) {}

  /// Each of these refuses a null descriptor.
  View read(const aclTensor *tensor);
  Sizes read(const aclIntArray *array);
  double read(const aclScalar *scalar);

  Device &device;
  const Chip &chip;
  uint64_t workspaceSize = 0;
  /// Runs when the stream is synchronised. It may throw a refusal too.
  std::function<void()> kernel = [] {};
  Uses uses;
};

/// The first phase of the call `name`, which ends in "GetWorkspaceSize".
aclnnStatus planLaunch(const char *name, uint64_t *workspaceSize,
                       aclOpExecutor **executor,
                       const std::function<void(Plan &)> &build);

/// The second phase of the call `name`.
aclnnStatus queueLaunch(const char *name, void *workspace,
                        uint64_t workspaceSize, aclOpExecutor *executor,
                        aclrtStream stream);

} // namespace nsa_stand_in

/// Defines the second phase of a call, which is the same for all.
#define NSA_DEFINE_SECOND_PHASE(name)                                          \
  aclnnStatus name(void *workspace, uint64_t workspaceSize,                    \
                   aclOpExecutor *executor, aclrtStream stream) {              \
    return queueLaunch(__func__, workspace, workspaceSize, executor, stream);  \
  }

#endif // LIB_TARGET_ASCEND_STANDIN_LAUNCH_H
