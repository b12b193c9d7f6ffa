//===- View.h - A tensor as a kernel sees it --------------------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_VIEW_H
#define LIB_TARGET_ASCEND_STANDIN_VIEW_H

#include "Target/Ascend/StandIn/DataTypes.h"

#include <functional>
#include <vector>

namespace nsa_stand_in {

using Sizes = std::vector<int64_t>;

/// Refuses a product that overflows.
int64_t countElements(const Sizes &sizes);
/// Refuses shapes that do not broadcast.
Sizes broadcastShapes(const Sizes &lhs, const Sizes &rhs);

inline int64_t ceilDiv(int64_t lhs, int64_t rhs) {
  return (lhs + rhs - 1) / rhs;
}
inline int64_t alignUp(int64_t size, int64_t unit) {
  return ceilDiv(size, unit) * unit;
}

struct View {
  /// The row-major view of `data`.
  static View getDense(const Sizes &sizes, aclDataType type, char *data);

  int64_t rank() const { return static_cast<int64_t>(sizes.size()); }
  int64_t count() const { return countElements(sizes); }
  int64_t countBytes() const { return count() * getElementSize(type); }
  bool isContiguous() const;
  /// The index of `dim`, which counts from the back if it is negative. Refuses
  /// one that is out of range.
  int64_t getAxis(int64_t dim) const;

  /// \name Other views of the same memory
  /// @{
  View broadcastTo(const Sizes &shape) const;
  View slice(int64_t axis, int64_t start, int64_t size, int64_t step = 1) const;
  View permute(const Sizes &axes) const;
  View moveToBack(int64_t axis) const;
  /// @}

  /// \name All elements, in row-major order
  /// @{
  template <typename T>
  std::vector<T> load() const;
  template <typename T>
  void store(const std::vector<T> &elements) const;
  /// Stores the results of `next`, which may still read the old elements.
  void generate(const std::function<Number()> &next) const;
  /// Broadcasts and casts `source`. Within a type it keeps every bit.
  void assign(const View &source) const;
  /// @}

  Sizes sizes;
  /// In elements.
  Sizes strides;
  aclDataType type = ACL_DT_UNDEFINED;
  char *data = nullptr;
};

/// Walks over the elements of a view in row-major order.
class Cursor {
public:
  explicit Cursor(const View &view);

  char *next() {
    char *element = data + offset;
    for (Loop &loop : loops) {
      offset += loop.step;
      if (++loop.position < loop.size)
        break;
      offset -= loop.step * loop.size;
      loop.position = 0;
    }
    return element;
  }
  Number load() { return loadNumber(next(), type); }

private:
  struct Loop {
    int64_t size, step, position;
  };
  /// The innermost comes first.
  std::vector<Loop> loops;
  aclDataType type;
  char *data;
  int64_t offset = 0;
};

template <typename T>
std::vector<T> View::load() const {
  std::vector<T> elements(count());
  Cursor cursor(*this);
  for (T &element : elements)
    element = static_cast<T>(cursor.load());
  return elements;
}

template <typename T>
void View::store(const std::vector<T> &elements) const {
  Cursor cursor(*this);
  for (T element : elements)
    storeNumber(cursor.next(), type, element);
}

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_VIEW_H
