//===- DeviceView.cpp - Computing with device tensors ---------------------===//

#include "Conversion/NSAToAscend/DeviceView.h"

using namespace mlir;
using namespace mlir::nsa;

static bool isSameSize(const Size &lhs, const Size &rhs) {
  return lhs.known || rhs.known ? lhs.known == rhs.known
                                : lhs.value == rhs.value;
}

static Shape dropOnes(ArrayRef<Size> sizes) {
  return llvm::filter_to_vector<4>(
      sizes, [](const Size &size) { return size.known != 1; });
}

DeviceView::DeviceView(HostCodeBuilder &host, Value tensor,
                       ArrayRef<Size> sizes)
    : host(&host), storage(tensor), storageSizes(sizes), sizes(sizes) {
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    strides.push_back(dropOnes(sizes.drop_front(dim + 1)));
}

DeviceView DeviceView::allocate(HostCodeBuilder &host, Type element,
                                ArrayRef<Size> sizes) {
  return {host, host.allocate(element, sizes), sizes};
}

DeviceView DeviceView::ofScalar(HostCodeBuilder &host, OpFoldResult scalar) {
  auto constant = dyn_cast<Attribute>(scalar);
  auto value = dyn_cast<Value>(scalar);
  if (value)
    matchPattern(value, m_Constant(&constant));
  auto contents = RankedTensorType::get(
      {}, value ? value.getType() : cast<TypedAttr>(constant).getType());
  Type type = ascend::DeviceTensorType::get(contents);
  if (!constant)
    return {host, host.create<ascend::UploadOp>(type, host.getStream(), value)};
  return {host, host.create<ascend::ConstantOp>(
                    type, host.getStream(),
                    DenseElementsAttr::get(contents, constant))};
}

DeviceView DeviceView::ofArray(HostCodeBuilder &host, Value array,
                               const Size &count, Type element) {
  Type type = ascend::DeviceTensorType::get(RankedTensorType::get(
      {ShapedType::kDynamic}, element ? element : host.b.getI64Type()));
  return {host,
          host.create<ascend::UploadArrayOp>(type, host.getStream(), array),
          count};
}

DeviceView DeviceView::tabulate(HostCodeBuilder &host, const Size &count,
                                function_ref<Size(const Size &)> entry) {
  Value array = host.createArray();
  host.b.repeat(0, count,
                [&](const Size &index) { host.append(array, entry(index)); });
  return ofArray(host, array, count);
}

DeviceView DeviceView::iota(HostCodeBuilder &host, const Size &count) {
  return tabulate(host, count, [](const Size &index) { return index; });
}

DeviceView DeviceView::allocateRows(const Size &count) const {
  Shape shape = sizes;
  shape.front() = count;
  return allocate(*host, getElementType(), shape);
}

DeviceView DeviceView::getScalar(double number) const {
  Type type = getElementType();
  if (isa<FloatType>(type))
    return ofScalar(*host, host->b.getFloatAttr(type, number));
  return ofScalar(*host,
                  host->b.getIntegerAttr(type, static_cast<int64_t>(number)));
}

Type DeviceView::getElementType() const {
  return ascend::getContents(storage).getElementType();
}

bool DeviceView::isDense() const {
  return llvm::all_of(llvm::seq(getRank()), [&](unsigned dim) {
    return sizes[dim].known == 1 ||
           llvm::equal(dropOnes(strides[dim]),
                       dropOnes(getSizes().drop_front(dim + 1)), isSameSize);
  });
}

DeviceView DeviceView::slice(unsigned dim, const Size &first, const Size &count,
                             const Size &step) const {
  DeviceView view = *this;
  view.offset =
      host->add(offset, host->mul(first, host->product(strides[dim])));
  view.sizes[dim] = count;
  view.strides[dim].push_back(step);
  return view;
}

DeviceView DeviceView::at(unsigned dim, const Size &index) const {
  auto order = llvm::to_vector(llvm::seq<int>(getRank()));
  order.erase(order.begin() + dim);
  return slice(dim, index, 1).permute(order);
}

DeviceView DeviceView::permute(ArrayRef<int> order) const {
  DeviceView view = *this;
  view.sizes.clear();
  view.strides.clear();
  for (int dim : order) {
    view.sizes.push_back(dim < 0 ? 1 : sizes[dim]);
    view.strides.push_back(dim < 0 ? Shape() : strides[dim]);
  }
  return view;
}

DeviceView DeviceView::unsqueeze(unsigned dim) const {
  auto order = llvm::to_vector(llvm::seq<int>(getRank()));
  order.insert(order.begin() + dim, -1);
  return permute(order);
}

DeviceView DeviceView::broadcast(ArrayRef<Size> shape) const {
  DeviceView view = *this;
  while (view.getRank() < shape.size())
    view = view.unsqueeze(0);
  for (auto [size, stride, wanted] :
       llvm::zip_equal(view.sizes, view.strides, shape)) {
    if (size.known == 1 && wanted.known != 1) {
      size = wanted;
      stride = {0};
    }
  }
  return view;
}

DeviceView DeviceView::unfold(const Size &count, const Size &size,
                              const Size &step) const {
  DeviceView view = slice(getRank() - 1, 0, count, step);
  view.sizes.push_back(size);
  view.strides.push_back(strides.back());
  return view;
}

DeviceView DeviceView::reshape(ArrayRef<Size> shape) const {
  if (!isDense()) {
    DeviceView copy = allocate(*host, getElementType(), sizes);
    copy.assign(*this);
    return copy.reshape(shape);
  }
  DeviceView view(*host, storage, shape);
  view.storageSizes = storageSizes;
  view.offset = offset;
  return view;
}

DeviceView DeviceView::mergeLeading(unsigned kept) const {
  Shape shape = {host->product(getSizes().drop_back(kept))};
  llvm::append_range(shape, getSizes().take_back(kept));
  return reshape(shape);
}

void DeviceView::assign(const DeviceView &source) const {
  if (isDense() && source.broadcast(sizes).isDense() &&
      source.getElementType() == getElementType()) {
    Value from = source.reshape(sizes).materialize();
    return host->copy(from, materialize());
  }
  callOperator(*host, "InplaceCopy", {*this, source});
}

void DeviceView::fill(double number) const {
  if (number == 0 && isDense())
    return host->zero(materialize());
  assign(getScalar(number));
}

Value DeviceView::materialize() const {
  if (!isDense())
    return host->viewWithStrides(
        storage, offset, sizes,
        llvm::map_to_vector(strides, [&](ArrayRef<Size> factors) {
          return host->product(factors);
        }));
  if (offset.known == 0 && llvm::equal(sizes, storageSizes, isSameSize))
    return storage;
  return host->view(storage, offset, sizes);
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

void nsa::callOperator(HostCodeBuilder &host, StringRef callee,
                       ArrayRef<CallArgument> arguments) {
  host.create<ascend::CallOp>(
      callee, host.getStream(),
      llvm::map_to_vector(arguments, [&](const CallArgument &argument) {
        return argument.value ? argument.value : host.b.index(argument.size);
      }));
}

DeviceView nsa::applyOperator(StringRef callee, ArrayRef<DeviceView> operands,
                              Type element) {
  Shape shape;
  for (const DeviceView &operand : operands) {
    if (operand.getRank() > shape.size())
      shape.insert(shape.begin(), operand.getRank() - shape.size(), 1);
    for (auto [size, given] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(operand.getSizes())))
      if (size.known == 1)
        size = given;
  }
  HostCodeBuilder &host = operands.front().getHost();
  DeviceView result = DeviceView::allocate(
      host, element ? element : operands.back().getElementType(), shape);
  SmallVector<CallArgument> arguments(operands.begin(), operands.end());
  arguments.push_back(result);
  callOperator(host, callee, arguments);
  return result;
}

DeviceView nsa::applyComparison(StringRef callee, const DeviceView &lhs,
                                const DeviceView &rhs) {
  return applyOperator(callee, {lhs, rhs}, lhs.getHost().b.getI1Type());
}

DeviceView nsa::convertElements(const DeviceView &x, Type element) {
  return x.getElementType() == element ? x : applyOperator("Cast", x, element);
}

DeviceView nsa::reduceDims(StringRef callee, const DeviceView &x,
                           ArrayRef<int64_t> dims) {
  HostCodeBuilder &host = x.getHost();
  Shape shape(x.getSizes());
  for (int64_t dim : dims)
    shape[dim] = 1;
  DeviceView result = DeviceView::allocate(host, x.getElementType(), shape);
  callOperator(host, callee, {x, host.createArray(dims), result});
  return result;
}

DeviceView nsa::multiplyMatrices(const DeviceView &lhs, const DeviceView &rhs,
                                 Type element) {
  DeviceView product = DeviceView::allocate(
      lhs.getHost(), element, {lhs.getSize(0), lhs.getSize(1), rhs.getSize(2)});
  auto trim = [&](const DeviceView &x) {
    return lhs.getSize(0).known == 1 ? x.at(0, 0) : x;
  };
  callOperator(lhs.getHost(), "Matmul", {trim(lhs), trim(rhs), trim(product)});
  return product;
}

DeviceView nsa::gatherRows(const DeviceView &x, const DeviceView &rows) {
  DeviceView list = rows.mergeLeading();
  DeviceView result = x.allocateRows(list.getSize(0));
  callOperator(x.getHost(), "IndexSelect", {x, list, result});
  Shape shape(rows.getSizes());
  llvm::append_range(shape, x.getSizes().drop_front());
  return result.reshape(shape);
}

std::pair<DeviceView, DeviceView> nsa::sortRows(const DeviceView &x,
                                                bool isDescending) {
  HostCodeBuilder &host = x.getHost();
  auto values = DeviceView::allocate(host, x.getElementType(), x.getSizes());
  auto places = DeviceView::allocate(host, host.b.getI64Type(), x.getSizes());
  callOperator(host, "Sort", {x, host.b.truth(isDescending), values, places});
  return {values, places};
}
