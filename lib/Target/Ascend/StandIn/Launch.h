//===- Launch.h - The two phases of an aclnn call ---------------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_LAUNCH_H
#define LIB_TARGET_ASCEND_STANDIN_LAUNCH_H

#include "Target/Ascend/StandIn/Descriptors.h"

#include <optional>

namespace nsa_stand_in {

/// The workspace that CANN's larger kernels keep for themselves.
constexpr uint64_t kSystemWorkspace = 16 << 20;

/// What the first phase of a call builds: the kernel, and all that it uses.
class Plan {
public:
  explicit Plan(Device &device) : chip(*device.chip), device(device) {}

  /// \name Arguments
  /// Each of these refuses a null descriptor, and a type outside `types` or
  /// unknown to the chip.
  /// @{
  View read(const aclTensor *tensor, Types types = kAllTypes);
  View write(const aclTensor *tensor, Types types = kAllTypes);
  std::vector<View> read(const aclTensorList *list, Types types);
  Sizes read(const aclIntArray *array);
  aclScalar read(const aclScalar *scalar);
  /// @}

  /// The work of the second phase, which is the first to look at addresses.
  Stream::Task getTask(void *workspace, uint64_t size) const;

  Chip chip;
  /// A wrapper stages each tensor that is not contiguous here, and a kernel may
  /// add to it.
  uint64_t workspaceSize = 0;
  /// Whether a result may be the very memory of an operand.
  bool worksInPlace = false;
  /// A plain copy between buffers cannot be launched twice.
  bool canRepeat = true;
  /// Runs when the stream is synchronised. It may throw a refusal too.
  std::function<void()> kernel = [] {};

private:
  struct Access {
    View view;
    /// The storage around the view.
    char *begin, *end;
    bool isWrite;
  };

  template <typename T>
  const T &use(const T *handle);
  View access(const aclTensor *tensor, Types types, bool isWrite);

  Device &device;
  std::vector<Access> accesses;
  /// Queued work needs the memory, but no longer the descriptors.
  Uses descriptors, blocks;
  std::optional<Refusal> addressFault;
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

/// Defines the second phase of the operator `name`, which is the same for all,
/// and starts the definition of the first.
#define NSA_DEFINE_OPERATOR(name, ...)                                         \
  aclnnStatus name(void *workspace, uint64_t workspaceSize,                    \
                   aclOpExecutor *executor, aclrtStream stream) {              \
    return queueLaunch(__func__, workspace, workspaceSize, executor, stream);  \
  }                                                                            \
  extern "C" aclnnStatus name##GetWorkspaceSize(                               \
      __VA_ARGS__, uint64_t *workspaceSize, aclOpExecutor **executor)

#endif // LIB_TARGET_ASCEND_STANDIN_LAUNCH_H
