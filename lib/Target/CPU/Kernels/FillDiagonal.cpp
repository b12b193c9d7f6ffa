//===- FillDiagonal.cpp - The kernel of fill-diagonal ---------------------===//
//
//   y = x, which is a copy only if someone still reads x
//   for each i below count: y.flat[i * step] = value
//
// Where x must be copied and the diagonal is dense, one pass does both.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Shape/FillDiagonal.h"

#include "Support/Elements.h"
#include "Target/CPU/Kernels/KernelEvaluator.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nsa;

/// Such a tensor has to be copied in any case.
static bool isReadOnly(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  auto function =
      dyn_cast<FunctionOpInterface>(tensor.getParentBlock()->getParentOp());
  if (!argument || !function || !argument.getOwner()->isEntryBlock())
    return false;
  auto isWritable = function.getArgAttrOfType<BoolAttr>(
      argument.getArgNumber(),
      bufferization::BufferizationDialect::kWritableAttrName);
  return isWritable && !isWritable.getValue();
}

/// Whether a diagonal that wraps would touch most cache lines of a large
/// matrix.
static Condition isDense(KernelEvaluator &sizes, ArrayRef<Size> shape,
                         Type element) {
  constexpr int64_t kMinRows = 1024, kMaxRowBytes = 128;
  // Bytes would take longer to test than to copy twice.
  int64_t bytes = getElementBytes(element);
  if (shape.size() != 2 || bytes == 1)
    return false;
  Condition isTall = sizes.atMost(kMinRows, shape[0]);
  return sizes.both(isTall, sizes.atMost(shape[1], kMaxRowBytes / bytes));
}

/// The diagonal is a strided slice. Bufferization copies the rest only if
/// someone still reads `flat`.
static Value fillSlice(KernelEvaluator &sizes, Value flat, Value value,
                       const Diagonal &diagonal) {
  KernelBuilder &b = sizes.b;
  OpFoldResult offset = b.getIndexAttr(0);
  OpFoldResult count = b.mixed(diagonal.count);
  OpFoldResult step = b.mixed(diagonal.step);
  Value slice = tensor::ExtractSliceOp::create(b, flat, offset, count, step);
  return tensor::InsertSliceOp::create(b, b.fill(slice, value), flat, offset,
                                       count, step);
}

/// Writes all of `flat` in one pass, with `value` at each multiple of `step`.
static Value rewriteAll(KernelEvaluator &sizes, Value flat, Value value,
                        const Size &step) {
  KernelBuilder &b = sizes.b;
  // Vectors cannot divide. With m = 2^64 / step, rounded up, i is a multiple
  // exactly if i * m wraps to less than m. That holds below 2^64 / step^2.
  Value allOnes = b.index(-1);
  Value factor = arith::DivUIOp::create(b, allOnes, b.index(step));
  factor = arith::SubIOp::create(b, factor, allOnes);
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), flat), value.getType());
  return b.createGeneric(
      Indexed{flat, {0}}, {empty, {0}}, [&](ValueRange elements) -> Value {
        Value product = arith::MulIOp::create(b, b.getLoopIndex(0), factor);
        Value isDiagonal = arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                                 product, factor);
        return arith::SelectOp::create(b, isDiagonal, value, elements[0]);
      });
}

Values FillDiagonalV2Op::buildCPUKernel(KernelBuilder &b,
                                        KernelEvaluator &sizes) {
  Shape shape = sizes.getResultShape();
  Value value = b.extractOnlyElement(getValue());
  Diagonal diagonal = getDiagonal(sizes, shape, getWrap());
  // Each branch flattens by itself, or bufferization would copy before both.
  auto build = [&](bool rewrites) -> Values {
    Value flat = b.mergeDims(getX(), 0, shape.size());
    flat = rewrites ? rewriteAll(sizes, flat, value, diagonal.step)
                    : fillSlice(sizes, flat, value, diagonal);
    return {b.splitDim(flat, 0, shape)};
  };
  Condition rewrites = false;
  if (getWrap() && isReadOnly(getX()))
    rewrites = isDense(sizes, shape, value.getType());
  return b.choose(
      rewrites, [&] { return build(true); }, [&] { return build(false); });
}
