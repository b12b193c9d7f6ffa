//===- Legality.cpp - What has an Ascend form -----------------------------===//

#include "Conversion/NSAToAscend/Legality.h"

#include "Conversion/NSAToAscend/ChipLimits.h"
#include "Conversion/NSAToAscend/Patterns.h"
#include "Conversion/NSAToAscend/Tensors/Elementwise.h"
#include "Conversion/NSAToAscend/Tensors/Linalg.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

Type nsa::convertToDeviceType(Type type) {
  if (isa<ascend::AscendDialect>(type.getDialect()))
    return type;
  auto tensor = dyn_cast<TensorType>(type);
  if (ascend::getDataTypeName(tensor ? tensor.getElementType() : type).empty())
    return nullptr;
  if (auto ranked = dyn_cast<RankedTensorType>(type)) {
    // Any other encoding is a note that leaves the elements dense.
    Attribute encoding = ranked.getEncoding();
    if (encoding && encoding.getDialect().getNamespace() == "sparse_tensor")
      return nullptr;
    tensor = ranked.dropEncoding();
  }
  return tensor ? ascend::DeviceTensorType::get(tensor) : type;
}

SmallVector<Type> nsa::getAllTypes(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return llvm::to_vector(llvm::concat<const Type>(function.getArgumentTypes(),
                                                    function.getResultTypes()));
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return types;
}

Value nsa::findRankedSource(Value tensor) {
  while (isa<UnrankedTensorType>(tensor.getType())) {
    auto cast = tensor.getDefiningOp<tensor::CastOp>();
    if (!cast)
      return nullptr;
    tensor = cast.getSource();
  }
  return tensor;
}

static InFlightDiagnostic refuseOnAscend(Operation *op) {
  return emitError(op->getLoc())
         << "'" << op->getName() << "' op has no Ascend form";
}

LogicalResult nsa::checkTosaOps(Operation *root) {
  using namespace tosa;
  bool isValid = true;
  root->walk([&](Operation *op) {
    if (!isa_and_present<TosaDialect>(op->getDialect()) ||
        isa<AbsOp, AddOp, CastOp, ClampOp, ConcatOp, ConstOp, ConstShapeOp,
            EqualOp, ErfOp, ExpOp, GreaterEqualOp, GreaterOp, IdentityOp, IfOp,
            LogOp, LogicalAndOp, LogicalOrOp, MatMulOp, MaximumOp, MinimumOp,
            MulOp, NegateOp, PowOp, ReciprocalOp, ReduceMaxOp, ReduceSumOp,
            ReshapeOp, RsqrtOp, SelectOp, SigmoidOp, SliceOp, SubOp, TanhOp,
            TileOp, TransposeOp, WhileOp, YieldOp>(op))
      return;
    refuseOnAscend(op);
    isValid = false;
  });
  return success(isValid);
}

/// Why the general operators cannot take the tensors of `op`, or "".
static std::string findTensorObstacle(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  bool computes = structured || isElementwiseOnTensors(op);
  bool cuts =
      isa<tensor::ConcatOp, tensor::ExtractSliceOp, tensor::InsertSliceOp>(op);
  for (Type type : getAllTypes(op)) {
    if ((computes || cuts) && getElementTypeOrSelf(type).isBF16() &&
        getTargetChip(op) == Chip::Ascend310P)
      return "ascend310p has no bf16";
    auto ranked = dyn_cast<RankedTensorType>(type);
    if (cuts && ranked && ranked.getRank() > ascend::kMaxLaunchRank)
      return "expected a rank of at most " +
             std::to_string(ascend::kMaxLaunchRank) + ", but found " +
             std::to_string(ranked.getRank());
  }
  return structured ? findObstacle(structured) : "";
}

static LogicalResult refuseUnranked(OpOperand &operand) {
  return refuseOnAscend(operand.getOwner())
         << " while operand #" << operand.getOperandNumber()
         << " is unranked; give it a rank with --nsa-refine-arguments and "
            "--nsa-infer-shapes";
}

/// Reports an op that no pattern takes.
static LogicalResult refuseUnknownOp(Operation *op) {
  if (!op->hasTrait<OpTrait::Elementwise>())
    return refuseOnAscend(op);
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
    return refuseOnAscend(op)
           << ": on scalars, the host computes only arith ops and 'math.sqrt'";
  for (OpOperand &operand : op->getOpOperands())
    if (isa<UnrankedTensorType>(operand.get().getType()))
      return refuseUnranked(operand);
  return refuseOnAscend(op) << ": " << describeMissingOperator(op);
}

/// Reports why `op`, which lies in a function, cannot be converted.
static LogicalResult checkAscendForm(Operation *op) {
  auto refuse = [&] { return refuseOnAscend(op); };
  SmallVector<Type> types = getAllTypes(op);
  bool isScalarArithmetic =
      (isa_and_present<arith::ArithDialect>(op->getDialect()) ||
       isa<math::SqrtOp>(op)) &&
      llvm::none_of(types, llvm::IsaPred<ShapedType>);
  bool isHostCode = isa_and_present<ascend::AscendDialect>(op->getDialect()) ||
                    isa<CheckOp, cf::AssertOp, func::CallOp, func::FuncOp,
                        func::ReturnOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
                        scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp>(op);
  auto nsaOperator = dyn_cast<ShapeRuleOpInterface>(op);
  if (!isScalarArithmetic && !isHostCode && !nsaOperator &&
      !hasTensorToAscendPattern(op) && !isElementwiseOnTensors(op) &&
      !isa<linalg::LinalgOp>(op))
    return refuseUnknownOp(op);

  for (Type type : types) {
    if (!convertToDeviceType(type))
      return refuse() << ": the device has no type for " << type;
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      if (tensor.hasStaticShape() && ascend::countElements(tensor) > INT64_MAX)
        return refuse() << ": the number of elements of " << type
                        << " overflows 64 bits";
  }
  if (std::string obstacle = findTensorObstacle(op); !obstacle.empty())
    return refuse() << ": " << obstacle;
  if (!nsaOperator)
    return success();
  for (OpOperand &operand : op->getOpOperands())
    if (!findRankedSource(operand.get()))
      return refuseUnranked(operand);
  return reportBrokenLimits(nsaOperator, getChipFor(nsaOperator),
                            /*emitsWarnings=*/false);
}

FailureOr<SmallVector<Operation *>> nsa::collectFunctions(ModuleOp module) {
  SymbolTableCollection symbols;
  llvm::SetVector<Operation *> functions;
  bool isConvertible = true;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      if (function.isExternal())
        return WalkResult::skip();
      functions.insert(function);
    } else if (isa<ModuleOp>(op)) {
      return WalkResult::advance();
    } else if (!isa<func::FuncOp>(
                   op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>())) {
      emitError(op->getLoc()) << "'" << op->getName()
                              << "' op has no Ascend form outside a function";
      isConvertible = false;
      return WalkResult::skip();
    }
    if (failed(checkAscendForm(op))) {
      isConvertible = false;
      return WalkResult::skip();
    }
    if (auto call = dyn_cast<func::CallOp>(op))
      functions.insert(call.resolveCallableInTable(&symbols));
    return isa<linalg::LinalgOp>(op) ? WalkResult::skip()
                                     : WalkResult::advance();
  });
  if (!isConvertible)
    return failure();
  return SmallVector<Operation *>(functions.getArrayRef());
}
