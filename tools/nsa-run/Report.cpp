//===- Report.cpp - Printing and comparing results ------------------------===//

#include "nsa-run/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

using namespace llvm;
using namespace mlir;
using namespace mlir::nsa;

static constexpr size_t kMostPrintedElements = 1000;

namespace {
class Printer {
public:
  Printer(const Tensor &tensor, raw_ostream &os) : tensor(tensor), os(os) {
    while (edge > 1 && countShown() > kMostPrintedElements)
      edge = std::min<int64_t>(edge - 1, 3);
  }

  /// Prints the `count` elements from `first` on, which span the axes from
  /// `axis` on.
  void print(size_t axis, size_t first, size_t count) {
    ArrayRef<int64_t> shape = tensor.getShape();
    if (axis == shape.size()) {
      os << formatNumber(tensor.getElement(), tensor.get(first));
      ++printed;
      return;
    }
    int64_t size = shape[axis];
    ListSeparator separator(", ");
    std::string newRow = ",\n" + std::string(axis + 1, ' ');
    if (axis + 1 != shape.size())
      separator = ListSeparator(newRow);
    os << '[';
    for (int64_t index = 0; index < size; ++index) {
      // At a high rank even the edges are too many.
      if (printed >= kMostPrintedElements) {
        os << separator << "...";
        break;
      }
      if (index == edge && size > 2 * edge) {
        os << separator << "...";
        index = size - edge;
      }
      os << separator;
      print(axis + 1, first + index * (count / size), count / size);
    }
    os << ']';
  }

private:
  size_t countShown() const {
    size_t count = 1;
    for (int64_t size : tensor.getShape())
      count *= std::min(size, 2 * edge);
    return count;
  }

  const Tensor &tensor;
  raw_ostream &os;
  /// How many indices show at each end of an axis.
  int64_t edge = kMostPrintedElements;
  size_t printed = 0;
};
} // namespace

void nsa::printTensor(const Tensor &tensor, raw_ostream &os) {
  if (tensor.size() == 0)
    os << "[]";
  else
    Printer(tensor, os).print(/*axis=*/0, /*first=*/0, tensor.size());
  os << '\n';
}

/// Two units in the last place of a 16-bit float. Wider floats leave room for
/// the rounding of a sum.
static double getDefaultRelativeTolerance(ElementType element) {
  if (!element.isFloat())
    return 0;
  if (element.bytes == 2)
    return element.kind == ElementType::BFloat ? 1.6e-2 : 2e-3;
  return element.bytes == 4 ? 1e-5 : 1e-12;
}

Error nsa::compareTensors(const Tensor &found, const Tensor &expected,
                          Tolerance tolerance) {
  ElementType element = found.getElement();
  if (found.getShape() != expected.getShape() ||
      element.isFloat() != expected.getElement().isFloat())
    return createStringError("found " + found.getType().str() + ", expected " +
                             expected.getType().str());
  double byDefault = getDefaultRelativeTolerance(element);
  double relative = tolerance.relative.value_or(byDefault);
  double absolute = tolerance.absolute.value_or(std::min(byDefault, 1e-5));

  size_t mismatches = 0, worst = 0;
  Number worstExcess = 0;
  for (size_t index = 0, end = found.size(); index < end; ++index) {
    Number actual = found.get(index), wanted = expected.get(index);
    if (actual == wanted || (std::isnan(actual) && std::isnan(wanted)))
      continue;
    Number excess = INFINITY;
    if (std::isfinite(actual) && std::isfinite(wanted))
      excess =
          std::fabs(actual - wanted) - absolute - relative * std::fabs(wanted);
    mismatches += excess > 0;
    if (excess > worstExcess) {
      worstExcess = excess;
      worst = index;
    }
  }
  if (!mismatches)
    return Error::success();
  return createStringError(formatv(
      "{0} of {1} elements differ (rtol {2}, atol {3}); the worst is at {4}: "
      "found {5}, expected {6}",
      mismatches, found.size(), format("%g", relative), format("%g", absolute),
      found.formatIndex(worst), formatNumber(element, found.get(worst)),
      formatNumber(expected.getElement(), expected.get(worst))));
}
