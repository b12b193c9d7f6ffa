//===- AscendOps.cpp - The ascend dialect, its types and ops --------------===//

#include "Dialect/Ascend/IR/AscendOps.h"

#include "Support/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ascend;

void AscendDialect::initialize() {
  addTypes<DeviceTensorType, IntArrayType, StreamType>();
  addOperations<
#define GET_OP_LIST
#include "Dialect/Ascend/IR/AscendOps.cpp.inc"
      >();
}

Operation *AscendDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

//===----------------------------------------------------------------------===//
// Types and constants
//===----------------------------------------------------------------------===//

StringRef ascend::getDataTypeName(Type type) {
  const std::pair<bool, StringLiteral> names[] = {
      {type.isF16(), "ACL_FLOAT16"},
      {type.isBF16(), "ACL_BF16"},
      {type.isF32(), "ACL_FLOAT"},
      {type.isF64(), "ACL_DOUBLE"},
      {type.isSignlessInteger(1), "ACL_BOOL"},
      {type.isSignlessInteger(8), "ACL_INT8"},
      {type.isUnsignedInteger(8), "ACL_UINT8"},
      {type.isSignlessInteger(16), "ACL_INT16"},
      {type.isSignlessInteger(32), "ACL_INT32"},
      {type.isSignlessInteger(64) || type.isIndex(), "ACL_INT64"}};
  for (auto [matches, name] : names)
    if (matches)
      return name;
  return "";
}

unsigned ascend::getElementSize(Type type) {
  return nsa::getElementBytes(type);
}

uint64_t ascend::countElements(ShapedType type) {
  return nsa::countElements(type.getShape());
}

DenseElementsAttr ascend::getDenseElements(Attribute constant) {
  return nsa::getDenseElements(constant);
}

LogicalResult
DeviceTensorType::verify(function_ref<InFlightDiagnostic()> emitError,
                         TensorType contents) {
  if (getDataTypeName(contents.getElementType()).empty())
    return emitError() << "a device tensor cannot hold "
                       << contents.getElementType();
  auto ranked = dyn_cast<RankedTensorType>(contents);
  if (ranked && ranked.getEncoding())
    return emitError() << "a device tensor has no encoding";
  return success();
}

Type DeviceTensorType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess())
    return nullptr;
  bool isUnranked = succeeded(parser.parseOptionalStar());
  SmallVector<int64_t> shape;
  Type element;
  if ((isUnranked ? parser.parseXInDimensionList()
                  : parser.parseDimensionList(shape)) ||
      parser.parseType(element) || parser.parseGreater())
    return nullptr;
  TensorType contents;
  if (isUnranked)
    contents = parser.getChecked<UnrankedTensorType>(loc, element);
  else
    contents = parser.getChecked<RankedTensorType>(loc, shape, element);
  if (!contents)
    return nullptr;
  return parser.getChecked<DeviceTensorType>(loc, parser.getContext(),
                                             contents);
}

void DeviceTensorType::print(AsmPrinter &printer) const {
  TensorType contents = getContents();
  printer << '<';
  if (!contents.hasRank()) {
    printer << "*x";
  } else if (contents.getRank() > 0) {
    printer.printDimensionList(contents.getShape());
    printer << 'x';
  }
  printer << contents.getElementType() << '>';
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static LogicalResult verifySizes(Operation *op, ValueRange sizes) {
  size_t expected = getContents(op->getResult(0)).getNumDynamicDims();
  if (sizes.size() != expected)
    return op->emitOpError("expected ")
           << expected << " sizes, one for each '?' of the result, but found "
           << sizes.size();
  return success();
}

static LogicalResult verifySameShape(Operation *op, Value lhs, Value rhs) {
  if (failed(verifyCompatibleShape(getContents(lhs), getContents(rhs))))
    return op->emitOpError("expected compatible shapes, but found ")
           << lhs.getType() << " and " << rhs.getType();
  return success();
}

LogicalResult AllocOp::verify() { return verifySizes(*this, getSizes()); }

LogicalResult ConstantOp::verify() {
  ShapedType type = getValue().getShapedType();
  TensorType contents = getType().getContents();
  if (type.getShape() != contents.getShape() ||
      type.getElementType() != contents.getElementType())
    return emitOpError("expected a value of type ")
           << contents << ", but found " << type;
  return success();
}

LogicalResult UploadOp::verify() {
  TensorType contents = getType().getContents();
  if (countElements(contents) != getElements().size())
    return emitOpError("expected one scalar for each element of ")
           << getType() << ", but found " << getElements().size();
  for (Type type : getElements().getTypes())
    if (type != contents.getElementType())
      return emitOpError("expected scalars of type ")
             << contents.getElementType() << ", but found " << type;
  return success();
}

LogicalResult ViewOp::verify() {
  if (getStep() && getType().getContents().getRank() != 1)
    return emitOpError("expected a view with a step to have rank 1, but found ")
           << getType();
  if (getStep() &&
      !llvm::all_of(getResult().getUsers(), llvm::IsaPred<LaunchOpInterface>))
    return emitOpError("expected only launches to use a view with a step");
  return verifySizes(*this, getSizes());
}

LogicalResult StridedViewOp::verify() {
  size_t rank = getType().getContents().getRank();
  if (getStrides().size() != rank)
    return emitOpError("expected ")
           << rank << " strides, but found " << getStrides().size();
  if (!llvm::all_of(getResult().getUsers(), llvm::IsaPred<LaunchOpInterface>))
    return emitOpError("expected only launches to use it");
  return verifySizes(*this, getSizes());
}

LogicalResult CastOp::verify() {
  return verifySameShape(*this, getSource(), getResult());
}

LogicalResult CopyOp::verify() {
  return verifySameShape(*this, getSource(), getTarget());
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

/// Requires each tensor to have a rank from `minRank` to aclnn's highest, and
/// not to be empty.
static LogicalResult verifyLaunch(Operation *op, int64_t minRank = 0) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<DeviceTensorType>(operand.get().getType()))
      continue;
    TensorType contents = getContents(operand.get());
    if (contents.getRank() < minRank || contents.getRank() > kMaxLaunchRank)
      return op->emitOpError("expected operand #")
             << operand.getOperandNumber() << " to have a rank from " << minRank
             << " to " << kMaxLaunchRank << ", but found "
             << contents.getRank();
    if (llvm::is_contained(contents.getShape(), 0))
      return op->emitOpError("expected operand #")
             << operand.getOperandNumber() << " not to be empty, but found "
             << operand.get().getType();
  }
  return success();
}

template <typename OpT>
static LogicalResult verifyWindowLaunch(OpT op) {
  if (op.getStride() > op.getBlockSize())
    return op.emitOpError("expected a stride of at most the block size ")
           << op.getBlockSize() << ", but found " << op.getStride();
  int64_t weightShape[] = {static_cast<int64_t>(op.getBlockSize()),
                           getContents(op.getInput()).getDimSize(1)};
  if (failed(verifyCompatibleShape(getContents(op.getWeight()).getShape(),
                                   weightShape)))
    return op.emitOpError(
               "expected a weight of [block size, heads], but found ")
           << op.getWeight().getType();
  return verifyLaunch(op);
}

LogicalResult NsaCompressOp::verify() { return verifyWindowLaunch(*this); }
LogicalResult NsaCompressGradOp::verify() { return verifyWindowLaunch(*this); }
LogicalResult GeluBackwardOp::verify() { return verifyLaunch(*this); }
LogicalResult FillDiagonalOp::verify() { return verifyLaunch(*this, 2); }
LogicalResult InplaceCopyOp::verify() { return verifyLaunch(*this); }
LogicalResult RepeatInterleaveOp::verify() { return verifyLaunch(*this, 1); }
LogicalResult FeedsRepeatOp::verify() { return verifyLaunch(*this, 1); }

#include "Dialect/Ascend/IR/AscendDialect.cpp.inc"
#include "Dialect/Ascend/IR/AscendInterfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/Ascend/IR/AscendTypes.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/Ascend/IR/AscendOps.cpp.inc"
