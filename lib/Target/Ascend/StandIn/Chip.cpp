//===- Chip.cpp - The chips that the stand-in can be ----------------------===//

#include "Target/Ascend/StandIn/Chip.h"

using namespace nsa_stand_in;

std::optional<Chip> Chip::find(const std::string &name) {
  auto isOneOf = [&](const std::string &list) {
    return (' ' + list + ' ').find(' ' + name + ' ') != std::string::npos;
  };
  auto startsWith = [&](const char *prefix) {
    return name.rfind(prefix, 0) == 0;
  };
  if (name == "ascend910b")
    return find("Ascend910B1");
  if (name == "ascend910_93")
    return find("Ascend910_9382");
  if (name == "ascend950")
    return find("Ascend950PR_9599");
  if (name == "ascend310p")
    return find("Ascend310P3");

  if (isOneOf("Ascend910B1 Ascend910B2 Ascend910B2C Ascend910_9381 "
              "Ascend910_9382 Ascend910_9391 Ascend910_9392"))
    return Chip{name, true, true, 192 << 10, 48, 32};
  if (isOneOf("Ascend910B3 Ascend910B4 Ascend910B4-1 Ascend910_9362 "
              "Ascend910_9363 Ascend910_9372"))
    return Chip{name, true, true, 192 << 10, 40, 32};
  if (startsWith("Ascend950PR_") || startsWith("Ascend950DT_"))
    return Chip{name, true, false, 248 << 10, 72, 0};
  if (startsWith("Ascend310P"))
    return Chip{name, false, false, 256 << 10, 7, 32};
  // With no digit after the B, this is a 910 of the first generation.
  if (name == "Ascend910B")
    return Chip{name, false, false, 256 << 10, 0, 32};
  return std::nullopt;
}
