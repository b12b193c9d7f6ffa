//===- Chip.cpp - The Ascend chip that a module is meant for --------------===//

#include "Dialect/NSA/IR/Chip.h"

#include "Dialect/NSA/IR/NSADialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct ChipNames {
  StringLiteral shortName;
  /// The names that CANN's aclrtGetSocName gives, as a regular expression.
  StringLiteral fullNames;
};
} // namespace

/// In the order of `Chip`.
static constexpr ChipNames kChipNames[] = {
    {"ascend910b", "^ascend910b([1-4]|2c|4-1)$"},
    {"ascend910_93", "^ascend910_93[0-9]{2}$"},
    {"ascend950",
     "^ascend(950(pr|dt)(_95[0-9a-z]{2}x?)?|910_95([0-9a-z]{2})?)$"},
    {"ascend310p", "^ascend310p[1357]$"},
};

StringRef nsa::stringifyChip(Chip chip) {
  return kChipNames[llvm::to_underlying(chip)].shortName;
}

std::optional<Chip> nsa::symbolizeChip(StringRef name) {
  for (Chip chip : kAllChips)
    if (name.equals_insensitive(stringifyChip(chip)))
      return chip;
  return identifyDevice(name);
}

std::optional<Chip> nsa::identifyDevice(StringRef name) {
  for (Chip chip : kAllChips)
    if (llvm::Regex(kChipNames[llvm::to_underlying(chip)].fullNames,
                    llvm::Regex::IgnoreCase)
            .match(name))
      return chip;
  return std::nullopt;
}

std::string nsa::describeUnknownChip(StringRef name) {
  return ("unknown chip '" + name + "'; expected one of " +
          llvm::join(llvm::map_range(kAllChips, stringifyChip), ", ") +
          ", or a full name such as Ascend910B3")
      .str();
}

std::optional<Chip> nsa::getTargetChip(Operation *op) {
  for (; op; op = op->getParentOp())
    if (isa<ModuleOp>(op))
      if (auto name =
              op->getAttrOfType<StringAttr>(NSADialect::kTargetAttrName))
        return symbolizeChip(name);
  return std::nullopt;
}

void nsa::setTargetChip(ModuleOp module, Chip chip) {
  module->setAttr(NSADialect::kTargetAttrName,
                  StringAttr::get(module.getContext(), stringifyChip(chip)));
}
