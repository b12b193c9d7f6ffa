//===- Tensor.h - A tensor in nsa-run's memory ------------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_TENSOR_H
#define TOOLS_NSA_RUN_TENSOR_H

#include "Target/CPU/JIT/ElementType.h"
#include "nsa-run/Memory.h"
#include "llvm/Support/Error.h"

#include <limits>
#include <memory>

namespace mlir::nsa {

/// Holds every value of every element type exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

/// Whether `value` is in an integer type's range. Floats hold anything,
/// rounded.
bool canHold(ElementType element, Number value);

/// `value` rounded to a float type, to nearest even.
Number roundTo(ElementType element, Number value);

/// The fewest digits that read back as `value`, an element of that type.
std::string formatNumber(ElementType element, Number value);

/// Fails for a type whose rank or size is more than compiled code can take.
llvm::Error checkLimits(const ValueType &type);

/// A dense row-major tensor that owns its elements.
class Tensor {
public:
  /// The elements are not initialized.
  static llvm::Expected<Tensor> allocate(ValueType type);

  /// Takes a block that `pool::release` can free, or only looks at one.
  Tensor(ValueType type, void *data, bool ownsData = true)
      : type(std::move(type)), data(
                                   static_cast<char *>(data),
                                   ownsData ? pool::release : [](void *) {}) {}

  const ValueType &getType() const { return type; }
  ElementType getElement() const { return type.element; }
  llvm::ArrayRef<int64_t> getShape() const { return type.shape; }
  size_t size() const { return getBytes().size() / type.element.bytes; }

  llvm::MutableArrayRef<char> getBytes() const {
    return {data.get(), size_t(*type.getByteSize())};
  }

  Number get(size_t index) const;
  /// The element type must be able to hold `value`.
  void set(size_t index, Number value);

  /// Converts each element by its value. Fails for one that does not fit.
  llvm::Expected<Tensor> cast(ElementType element) const;

  /// The position of an element, as in `[1, 2]`.
  std::string formatIndex(size_t index) const;

private:
  ValueType type;
  std::unique_ptr<char, void (*)(void *)> data;
};

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_TENSOR_H
