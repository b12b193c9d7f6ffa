//===- Bytecode.cpp - The dialect's version in bytecode -------------------===//

#include "Dialect/NSA/IR/NSADialect.h"
#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;
using namespace mlir::nsa;

/// Rises when stored IR needs an upgrade to be read.
static constexpr uint64_t kFormatVersion = 1;

namespace {
struct NSAVersion final : DialectVersion {
  explicit NSAVersion(uint64_t number) : number(number) {}
  uint64_t number;
};

struct NSABytecodeInterface final : BytecodeDialectInterface {
  explicit NSABytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(kFormatVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t number = 0;
    if (failed(reader.readVarInt(number)))
      return nullptr;
    if (number > kFormatVersion) {
      reader.emitError() << "the bytecode has version " << number
                         << " of the nsa dialect, which is newer than version "
                         << kFormatVersion
                         << ", the last that this build reads";
      return nullptr;
    }
    return std::make_unique<NSAVersion>(number);
  }
};
} // namespace

void NSADialect::addBytecodeInterface() {
  addInterfaces<NSABytecodeInterface>();
}
