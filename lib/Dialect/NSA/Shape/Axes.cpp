//===- Axes.cpp - How the axes of an op's tensors relate ------------------===//

#include "Dialect/NSA/Shape/Axes.h"

#include "Dialect/NSA/IR/NSAOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

Axis &Axis::is(Kind newKind, StringRef newName, StringRef newReason) {
  kind = newKind;
  name = newName;
  reason = newReason;
  return *this;
}

Axis &Axis::along(OpTensor tensor, int dim, AxisDim::Relation relation) {
  int64_t position = dim < 0 ? dim + tensor.getType().getRank() : dim;
  dims.push_back({tensor, static_cast<unsigned>(position), relation});
  return *this;
}

Axis &Axis::sums(StringRef newReason) {
  isSummed = true;
  reason = newReason;
  return *this;
}

const AxisDim *Axis::find(unsigned number) const {
  const AxisDim *found = llvm::find_if(
      dims, [&](const AxisDim &dim) { return dim.tensor.number == number; });
  return found == dims.end() ? nullptr : found;
}

std::optional<int64_t> Axis::getSize(AxisDim::Relation relation) const {
  for (const AxisDim &dim : dims)
    if (dim.relation == relation && ShapedType::isStatic(dim.getSize()))
      return dim.getSize();
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Compression
//===----------------------------------------------------------------------===//

static void describeAxes(CompressOp op, Axes &axes) {
  OpOperand &x = op.getXMutable();
  if (op.getLayout() == Layout::BSND)
    axes[0].is(Axis::Independent, "sequences").along(x, 0);
  axes.end()[-3].is(Axis::Positional, "windows",
                    "a window's tokens follow from its position");
  axes.end()[-2]
      .is(Axis::Independent, "heads")
      .along(x, -2)
      .along(op.getWMutable(), 1);
  axes.back().is(Axis::Independent, "head size").along(x, -1);
}

static void describeAxes(CompressGradOp op, Axes &axes) {
  if (op.getLayout() == Layout::BSND)
    axes[0].is(Axis::Independent, "sequences").sums("'dw' sums over them");
  axes.end()[-3].is(Axis::Indivisible, "tokens",
                    "windows span them, and 'dw' sums over them");
  axes.end()[-2]
      .is(Axis::Independent, "heads")
      .along(op.getWMutable(), 1)
      .along(op.getDw(), 1);
  axes.back().is(Axis::Independent, "head size").sums("'dw' sums over it");
  for (auto [dim, axis] : llvm::enumerate(axes))
    if (axis.kind == Axis::Independent)
      axis.along(op.getDyMutable(), dim).along(op.getXMutable(), dim);
}

static void describeAxes(CompressWithCacheOp op, Axes &axes) {
  for (auto [dim, axis] : llvm::enumerate(axes))
    axis.is(Axis::Positional, "rows", "'slots' names them by position")
        .along(op.getCacheMutable(), dim);
  axes.end()[-2]
      .is(Axis::Independent, "heads")
      .along(op.getXMutable(), 2)
      .along(op.getWMutable(), 1);
  axes.back().is(Axis::Independent, "head size").along(op.getXMutable(), 3);
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

template <typename OpT>
static void describeHeads(OpT op, Axis &heads) {
  heads.is(Axis::Independent, "query heads")
      .along(op.getQMutable(), 1)
      .along(op.getKMutable(), -2, AxisDim::Groups)
      .along(op.getVMutable(), -2, AxisDim::Groups);
}

template <typename OpT>
static void describeAttention(OpT op, Axes &axes) {
  axes[0]
      .is(Axis::Positional, "queries",
          "what a query sees follows from its position")
      .along(op.getQMutable(), 0)
      .along(op.getLse(), 0);
  describeHeads(op, axes[1]);
  axes[1].along(op.getLse(), 1);
  axes[2].is(Axis::Independent, "value size").along(op.getVMutable(), -1);
}

template <typename OpT>
static void describeAttentionGrad(OpT op, Axes &axes) {
  axes[0].is(Axis::Indivisible, "queries", "'dk' and 'dv' sum over them");
  describeHeads(op, axes[1]);
  axes[1]
      .along(op.getDyMutable(), 1)
      .along(op.getOutMutable(), 1)
      .along(op.getLseMutable(), 1)
      .along(op.getDk(), 1, AxisDim::Groups)
      .along(op.getDv(), 1, AxisDim::Groups)
      .sums("'dk' and 'dv' sum over the heads of a group");
  axes[2].is(Axis::Indivisible, "head size", "each logit sums over it");
}

static void describeAxes(CompressAttentionOp op, Axes &axes) {
  describeAttention(op, axes);
  axes[0].along(op.getBlocks(), 0);
  axes[1].along(op.getBlocks(), 1, AxisDim::Groups).reason =
      "the heads of a group choose 'blocks' together";
}

static void describeAxes(SelectedAttentionOp op, Axes &axes) {
  describeAttention(op, axes);
  axes[0].along(op.getBlocksMutable(), 0);
  axes[1].along(op.getBlocksMutable(), 1, AxisDim::Groups);
}

static void describeAxes(SelectedAttentionGradOp op, Axes &axes) {
  describeAttentionGrad(op, axes);
  axes[1].along(op.getBlocksMutable(), 1, AxisDim::Groups);
}

//===----------------------------------------------------------------------===//
// The general operators
//===----------------------------------------------------------------------===//

static void describeAxes(GeluGradV2Op op, Axes &axes) {
  for (auto [dim, axis] : llvm::enumerate(axes)) {
    axis.is(Axis::Independent, "elements");
    for (OpOperand &operand : op->getOpOperands()) {
      ArrayRef<int64_t> shape = OpTensor(operand).getType().getShape();
      size_t back = axes.size() - dim;
      if (back > shape.size())
        continue;
      unsigned own = shape.size() - back;
      if (ShapedType::isDynamic(shape[own]))
        axis.along(operand, own, AxisDim::MayBroadcast);
      else if (shape[own] != 1)
        axis.along(operand, own);
    }
  }
}

static void describeAxes(FillDiagonalV2Op op, Axes &axes) {
  for (auto [dim, axis] : llvm::enumerate(axes))
    axis.is(Axis::Positional, "elements", "the diagonal is found by position")
        .along(op.getXMutable(), dim);
}

static void describeAxes(FeedsRepeatOp op, Axes &axes) {
  axes[0].is(Axis::Positional, "rows", "'times' places them by position");
  for (unsigned dim = 1; dim < axes.size(); ++dim)
    axes[dim].is(Axis::Independent, "columns").along(op.getFeedsMutable(), dim);
}

std::optional<Axes> nsa::getAxes(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return std::nullopt;
  OpTensor first(op->getResult(0));
  Axes axes(first.getType().getRank());
  for (auto [dim, axis] : llvm::enumerate(axes))
    axis.along(first, dim);
  llvm::TypeSwitch<Operation *>(op)
      .Case<WindowAttentionOp>([&](auto op) { describeAttention(op, axes); })
      .Case<CompressAttentionGradOp, WindowAttentionGradOp>(
          [&](auto op) { describeAttentionGrad(op, axes); })
      .Case<CompressOp, CompressGradOp, CompressWithCacheOp,
            CompressAttentionOp, SelectedAttentionOp, SelectedAttentionGradOp,
            GeluGradV2Op, FillDiagonalV2Op, FeedsRepeatOp>(
          [&](auto op) { describeAxes(op, axes); });
  return axes;
}
