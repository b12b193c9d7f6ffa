//===- TensorRules.cpp - The shapes of the tensor dialect's ops -----------===//

#include "Dialect/NSA/Transforms/Inference/Rules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

static int64_t addSizes(int64_t lhs, int64_t rhs) {
  if (lhs == kDynamic || rhs == kDynamic)
    return kDynamic;
  return llvm::checkedAdd(lhs, rhs).value_or(kDynamic);
}

static int64_t multiplySizes(int64_t lhs, int64_t rhs) {
  if (lhs == kDynamic || rhs == kDynamic)
    return kDynamic;
  return llvm::checkedMul(lhs, rhs).value_or(kDynamic);
}

namespace {
class TensorRules {
public:
  TensorRules(Operation *op, ArrayRef<Fact> operands)
      : op(op), operands(operands) {}

  Transfer apply() const {
    return TypeSwitch<Operation *, Transfer>(op)
        .Case([&](tensor::DimOp) { return readSize(); })
        .Case([&](tensor::ConcatOp concat) { return join(concat.getDim()); })
        .Case([&](tensor::CollapseShapeOp reshape) { return merge(reshape); })
        .Case([&](tensor::PadOp pad) { return widen(pad); })
        .Case([&](tensor::ExpandShapeOp reshape) {
          return yield(
              fill(reshape.getStaticOutputShape(), reshape.getOutputShape()));
        })
        .Case([&](tensor::ExtractSliceOp slice) {
          return yield(fill(slice.getType().getShape(), slice.getSizes()));
        })
        .Case<tensor::EmptyOp, tensor::SplatOp>([&](auto sized) {
          return yield(
              fill(sized.getType().getShape(), sized.getDynamicSizes()));
        })
        .Case([&](tensor::GenerateOp sized) {
          return yield(
              fill(sized.getType().getShape(), sized.getDynamicExtents()));
        })
        .Default(keepDeclared);
  }

private:
  ArrayRef<int64_t> getShape(unsigned operand) const {
    return cast<RankedTensorType>(operands[operand].type).getShape();
  }

  int64_t getIndex(unsigned operand) const {
    auto index = dyn_cast_if_present<IntegerAttr>(operands[operand].constant);
    return index ? index.getInt() : kDynamic;
  }

  /// `sizes` with what is known of `values` in its dynamic places.
  SmallVector<int64_t> fill(ArrayRef<int64_t> sizes,
                            OperandRange values) const {
    SmallVector<int64_t> filled(sizes);
    unsigned next = 0;
    for (int64_t &size : filled)
      if (size == kDynamic && next < values.size())
        size = getIndex(values.getBeginOperandIndex() + next++);
    return filled;
  }

  Transfer yield(SmallVector<int64_t> shape) const {
    for (int64_t &size : shape)
      if (size < 0)
        size = kDynamic;
    Type type = cast<TensorType>(op->getResult(0).getType()).clone(shape);
    return sharpenResults(op, type, operands);
  }

  Transfer readSize() const {
    auto type = dyn_cast<RankedTensorType>(operands[0].type);
    int64_t dim = getIndex(1);
    if (!type || dim < 0 || dim >= type.getRank() || type.isDynamicDim(dim))
      return keepDeclared(op);
    Type index = operands[1].type;
    return {{{index, IntegerAttr::get(index, type.getDimSize(dim))}}};
  }

  Transfer join(unsigned dim) const {
    int64_t total = 0;
    SmallVector<Type> others;
    for (const Fact &operand : operands) {
      auto type = cast<RankedTensorType>(operand.type);
      total = addSizes(total, type.getDimSize(dim));
      SmallVector<int64_t> shape(type.getShape());
      shape[dim] = kDynamic;
      others.push_back(type.clone(shape));
    }
    return mergeShapes(operands, others, "equal sizes in the other dimensions",
                       [&](Type merged) {
                         SmallVector<int64_t> shape(
                             cast<TensorType>(merged).getShape());
                         shape[dim] = total;
                         return yield(shape);
                       });
  }

  Transfer merge(tensor::CollapseShapeOp reshape) const {
    SmallVector<int64_t> shape;
    for (ArrayRef<int64_t> group : reshape.getReassociationIndices()) {
      int64_t &size = shape.emplace_back(1);
      for (int64_t dim : group)
        size = multiplySizes(size, getShape(0)[dim]);
    }
    return yield(shape);
  }

  Transfer widen(tensor::PadOp pad) const {
    SmallVector<int64_t> shape(getShape(0));
    SmallVector<int64_t> lows = fill(pad.getStaticLow(), pad.getLow());
    SmallVector<int64_t> highs = fill(pad.getStaticHigh(), pad.getHigh());
    for (auto [size, low, high] : llvm::zip_equal(shape, lows, highs))
      size = addSizes(addSizes(size, low), high);
    return yield(shape);
  }

  Operation *op;
  ArrayRef<Fact> operands;
};
} // namespace

Transfer inference::transferTensorOp(Operation *op, ArrayRef<Fact> operands) {
  return TensorRules(op, operands).apply();
}
