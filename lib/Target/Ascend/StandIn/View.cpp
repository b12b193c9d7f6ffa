//===- View.cpp - A tensor as a kernel sees it ----------------------------===//

#include "Target/Ascend/StandIn/View.h"

#include "Target/Ascend/StandIn/Refusal.h"

#include <algorithm>
#include <cstring>

using namespace nsa_stand_in;

int64_t nsa_stand_in::countElements(const Sizes &sizes) {
  if (std::count(sizes.begin(), sizes.end(), 0))
    return 0;
  int64_t count = 1;
  for (int64_t size : sizes)
    expectValid(!__builtin_mul_overflow(count, size, &count) &&
                    count <= INT64_MAX / 8,
                "the number of elements overflows");
  return count;
}

Sizes nsa_stand_in::broadcastShapes(const Sizes &lhs, const Sizes &rhs) {
  if (lhs.size() < rhs.size())
    return broadcastShapes(rhs, lhs);
  Sizes shape = lhs;
  auto size = shape.rbegin();
  for (auto other = rhs.rbegin(); other != rhs.rend(); ++other, ++size) {
    expectValid(*size == *other || *size == 1 || *other == 1,
                "the shapes do not broadcast");
    if (*size == 1)
      *size = *other;
  }
  return shape;
}

View View::getDense(const Sizes &sizes, aclDataType type, char *data) {
  View view = {sizes, sizes, type, data};
  int64_t stride = view.count() > 0;
  for (int64_t axis = view.rank() - 1; axis >= 0; stride *= sizes[axis--])
    view.strides[axis] = stride;
  return view;
}

bool View::isContiguous() const {
  Sizes dense = getDense(sizes, type, data).strides;
  for (int64_t axis = 0; axis < rank(); ++axis)
    if (sizes[axis] != 1 && strides[axis] != dense[axis])
      return count() == 0;
  return true;
}

int64_t View::getAxis(int64_t dim) const {
  expectValid(dim >= -rank() && dim < rank(), "a dimension is out of range");
  return dim < 0 ? dim + rank() : dim;
}

View View::broadcastTo(const Sizes &shape) const {
  View result = {shape, Sizes(shape.size(), 0), type, data};
  for (int64_t back = 1; back <= rank(); ++back)
    if (sizes.end()[-back] != 1)
      result.strides.end()[-back] = strides.end()[-back];
  return result;
}

View View::slice(int64_t axis, int64_t start, int64_t size,
                 int64_t step) const {
  View result = *this;
  result.sizes[axis] = size;
  result.strides[axis] *= size > 1 ? step : 1;
  if (data && size > 0)
    result.data += start * strides[axis] * getElementSize(type);
  return result;
}

View View::permute(const Sizes &axes) const {
  View result = {{}, {}, type, data};
  for (int64_t axis : axes) {
    result.sizes.push_back(sizes[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

View View::moveToBack(int64_t axis) const {
  View result = *this;
  for (Sizes *list : {&result.sizes, &result.strides})
    std::rotate(list->begin() + axis, list->begin() + axis + 1, list->end());
  return result;
}

static void copyElements(const View &source, const View &target) {
  int64_t size = getElementSize(target.type), count = target.count();
  if (count > 0 && source.isContiguous() && target.isContiguous()) {
    std::memcpy(target.data, source.data, count * size);
    return;
  }
  Cursor from(source), to(target);
  while (count-- > 0)
    std::memcpy(to.next(), from.next(), size);
}

void View::generate(const std::function<Number()> &next) const {
  std::vector<char> staged(countBytes());
  for (size_t i = 0, size = getElementSize(type); i < staged.size(); i += size)
    storeNumber(&staged[i], type, next());
  copyElements(getDense(sizes, type, staged.data()), *this);
}

void View::assign(const View &source) const {
  if (source.type != type) {
    Cursor cursor(source.broadcastTo(sizes));
    generate([&] { return cursor.load(); });
    return;
  }
  std::vector<char> bytes(countBytes());
  View staged = getDense(sizes, type, bytes.data());
  copyElements(source.broadcastTo(sizes), staged);
  copyElements(staged, *this);
}

Cursor::Cursor(const View &view) : type(view.type), data(view.data) {
  for (int64_t axis = view.rank() - 1; axis >= 0; --axis)
    if (view.sizes[axis] > 1)
      loops.push_back(
          {view.sizes[axis], view.strides[axis] * getElementSize(type), 0});
}
