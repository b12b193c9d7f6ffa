//===- Chip.h - The Ascend chip that a module is meant for ------*- C++ -*-===//

#ifndef DIALECT_NSA_IR_CHIP_H
#define DIALECT_NSA_IR_CHIP_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>
#include <string>

namespace mlir {
class ModuleOp;
class Operation;
} // namespace mlir

namespace mlir::nsa {

enum class Chip : uint8_t { Ascend910B, Ascend910_93, Ascend950, Ascend310P };

inline constexpr Chip kAllChips[] = {Chip::Ascend910B, Chip::Ascend910_93,
                                     Chip::Ascend950, Chip::Ascend310P};

/// The chip's short name in lower case, such as `ascend910b`.
StringRef stringifyChip(Chip chip);

/// Reads a short name, or a full one such as `Ascend910B3`, in any letter case.
std::optional<Chip> symbolizeChip(StringRef name);

/// Reads only a full name, as a device reports it. There `Ascend910B` is a chip
/// of the first generation, and no `ascend910b`.
std::optional<Chip> identifyDevice(StringRef name);

/// An error's text for a name that `symbolizeChip` refuses.
std::string describeUnknownChip(StringRef name);

/// The chip recorded on `op` or on the nearest module around it that has one.
std::optional<Chip> getTargetChip(Operation *op);

/// Records `chip` on `module`.
void setTargetChip(ModuleOp module, Chip chip);

} // namespace mlir::nsa

#endif // DIALECT_NSA_IR_CHIP_H
