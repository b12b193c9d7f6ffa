//===- TosaLayouts.cpp - TOSA ops that only move elements -----------------===//

#include "Conversion/NSAToLinalg/TosaLayouts.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

using Constants = SmallVector<int64_t>;

static std::optional<Constants> readShapeOperand(Value shape) {
  Constants values;
  if (!tosa::getConstShapeValues(shape.getDefiningOp(), values))
    return std::nullopt;
  return values;
}

/// Casts by way of unknown sizes, so that a conflict is one at run time.
static void replaceTosaOp(TensorBuilder &b, Operation *op, Value value) {
  Type declared = op->getResult(0).getType();
  if (!getMostSpecificType(declared, value.getType()))
    value =
        b.castTensor(value, getLeastSpecificType(declared, value.getType()));
  op->getResult(0).replaceAllUsesWith(b.castTensor(value, declared));
  op->erase();
}

static void lowerConcat(tosa::ConcatOp op) {
  TensorBuilder b(op);
  replaceTosaOp(b, op,
                tensor::ConcatOp::create(b, op.getAxis(), op.getInput1()));
}

static void lowerSlice(tosa::SliceOp op) {
  std::optional<Constants> starts = readShapeOperand(op.getStart());
  std::optional<Constants> counts = readShapeOperand(op.getSize());
  if (!starts || !counts)
    return;
  TensorBuilder b(op);
  SmallVector<OpFoldResult> offsets, sizes;
  for (auto [start, count, size] :
       llvm::zip(*starts, *counts, b.getSizes(op.getInput1()))) {
    // As a value, an offset that is out of bounds gets a check with the sizes.
    offsets.push_back(b.index(start));
    sizes.push_back(count >= 0 ? b.mixed(count) : b.sub(size, start));
  }
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  replaceTosaOp(b, op,
                tensor::ExtractSliceOp::create(b, op.getInput1(), offsets,
                                               sizes, strides));
}

static void lowerReshape(tosa::ReshapeOp op) {
  std::optional<Constants> shape = readShapeOperand(op.getShape());
  Value source = op.getInput1();
  auto type = cast<RankedTensorType>(source.getType());
  if (!shape || shape->empty() || type.hasStaticShape())
    return;
  TensorBuilder b(op);
  auto all = [](int64_t rank) { return llvm::to_vector<2>(llvm::seq(rank)); };
  if (type.getRank() > 1)
    source = tensor::CollapseShapeOp::create(
        b, source, ArrayRef<ReassociationIndices>{all(type.getRank())});
  Value given = b.index(1);
  for (int64_t size : *shape)
    given = b.mul(given, size < 0 ? 1 : size);
  Value rest = b.div(b.getSizes(source).front(), b.max(given, 1));
  auto sizes = llvm::map_to_vector(*shape, [&](int64_t size) -> OpFoldResult {
    return size < 0 ? rest : b.mixed(size);
  });
  // The op wants a dynamic result of a dynamic operand.
  if (!llvm::is_contained(*shape, -1))
    sizes.front() = b.index(shape->front());
  replaceTosaOp(b, op,
                tensor::ExpandShapeOp::create(
                    b, type.clone(decomposeMixedValues(sizes).first), source,
                    ArrayRef<ReassociationIndices>{all(shape->size())}, sizes));
}

static void lowerTile(tosa::TileOp op) {
  std::optional<Constants> multiples = readShapeOperand(op.getMultiples());
  if (!multiples || multiples->empty() || llvm::is_contained(*multiples, -1))
    return;
  TensorBuilder b(op);
  Shape shape;
  SmallVector<int> loops;
  SmallVector<ReassociationIndices> pairs;
  for (auto [multiple, size] :
       llvm::zip(*multiples, b.getSizes(op.getInput1()))) {
    loops.push_back(shape.size() + 1);
    pairs.push_back({loops.back() - 1, loops.back()});
    shape.append({multiple, size});
  }
  Value copies = b.createGeneric(
      Indexed(op.getInput1(), loops),
      Indexed(b.createEmpty(shape, getElementTypeOrSelf(op.getInput1()))),
      [](ValueRange elements) { return elements.front(); });
  replaceTosaOp(b, op, tensor::CollapseShapeOp::create(b, copies, pairs));
}

/// Upstream's lowerings take a static result to follow from static operands.
static void castToDeclaredType(InferShapedTypeOpInterface op) {
  // The ops whose result follows wholly from their operands' shapes.
  if (!isa<tosa::ArgMaxOp, tosa::GatherOp, tosa::MatMulOp, tosa::ReverseOp,
           tosa::TransposeOp>(op) &&
      !op->getName().getStringRef().starts_with("tosa.reduce_"))
    return;
  SmallVector<ShapedTypeComponents> shapes;
  if (failed(op.inferReturnTypeComponents(
          op->getContext(), std::nullopt, op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), shapes)))
    return;
  Value result = op->getResult(0);
  auto declared = cast<TensorType>(result.getType());
  if (shapes.size() != 1 || !shapes[0].hasRank() ||
      failed(verifyCompatibleShape(shapes[0].getDims(), declared.getShape())) ||
      declared.getShape() == shapes[0].getDims())
    return;
  CodeBuilder b(op);
  b.setInsertionPointAfter(op);
  result.setType(declared.clone(shapes[0].getDims()));
  auto cast = tensor::CastOp::create(b, declared, result);
  result.replaceAllUsesExcept(cast, cast);
}

void nsa::prepareTosaOps(Operation *root) {
  root->walk(lowerConcat);
  root->walk(lowerReshape);
  root->walk(lowerSlice);
  root->walk(lowerTile);
  root->walk(castToDeclaredType);
}
