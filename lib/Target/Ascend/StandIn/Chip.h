//===- Chip.h - The chips that the stand-in can be --------------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_CHIP_H
#define LIB_TARGET_ASCEND_STANDIN_CHIP_H

#include <cstdint>
#include <optional>
#include <string>

namespace nsa_stand_in {

struct Chip {
  /// Takes a short name, such as ascend910b, or one that a device reports.
  static std::optional<Chip> find(const std::string &name);

  /// The bytes that a piece of device memory needs for `size` bytes of data.
  int64_t getRoom(int64_t size) const {
    return (size + 31) / 32 * 32 + spareBytes;
  }

  std::string socName;
  /// Its matrix unit then takes f32 as well.
  bool hasBF16;
  bool hasAttention;
  int64_t bufferBytes;
  int64_t vectorCores;
  int64_t spareBytes;
};

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_CHIP_H
