//===- Elementwise.cpp - Arithmetic on whole tensors ----------------------===//

#include "Conversion/NSAToAscend/Tensors/Elementwise.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

static bool isDeviceNumber(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, IndexType>(type) ||
         type.isSignlessInteger(32) || type.isSignlessInteger(64);
}

/// The operator that takes the operands of `op` as they are, or "".
static StringRef findDirectOperator(Operation *op, Type operand) {
  llvm::StringSwitch<StringRef> name(op->getName().getStringRef());
  if (isa<arith::SelectOp>(op))
    return "SWhere";
  // As a signed number a truth is -1, and a truncation keeps the lowest bit.
  if (operand.isInteger(1))
    return name.Case("arith.andi", "LogicalAnd")
        .Case("arith.ori", "LogicalOr")
        .Case("arith.xori", "NeTensor")
        .Cases({"arith.extui", "arith.uitofp"}, "Cast")
        .Default("");
  if (isa<arith::ExtFOp, arith::ExtSIOp, arith::FPToSIOp, arith::IndexCastOp,
          arith::SIToFPOp, arith::TruncFOp, arith::TruncIOp>(op))
    return getElementTypeOrSelf(op->getResult(0)).isInteger(1) ||
                   op->hasAttr("roundingmode")
               ? ""
               : "Cast";
  if (!isDeviceNumber(operand))
    return "";
  return name.Cases({"arith.addf", "arith.addi"}, "Add")
      .Cases({"arith.subf", "arith.subi"}, "Sub")
      .Cases({"arith.mulf", "arith.muli"}, "Mul")
      .Cases({"arith.maximumf", "arith.maxsi"}, "Maximum")
      .Cases({"arith.minimumf", "arith.minsi"}, "Minimum")
      .Case("arith.divf", "Div")
      .Case("arith.negf", "Neg")
      .Case("math.absf", "Abs")
      .Case("math.cos", "Cos")
      .Case("math.erf", "Erf")
      .Case("math.exp", "Exp")
      .Case("math.log", "Log")
      .Case("math.powf", "PowTensorTensor")
      .Case("math.roundeven", "Round")
      .Case("math.rsqrt", "Rsqrt")
      .Case("math.sin", "Sin")
      .Case("math.sqrt", "Sqrt")
      .Case("math.tanh", "Tanh")
      .Default("");
}

namespace {
struct ComparisonRecipe {
  StringRef callee;
  bool isSwapped = false, isNegated = false;
};
} // namespace

/// It has no callee unless `op` is a comparison that aclnn can make.
static ComparisonRecipe findComparison(Operation *op) {
  StringRef predicate;
  if (auto floats = dyn_cast<arith::CmpFOp>(op))
    predicate = stringifyEnum(floats.getPredicate());
  else if (auto integers = dyn_cast<arith::CmpIOp>(op))
    predicate = stringifyEnum(integers.getPredicate());
  // For integers, these would mean unsigned.
  if (isa<arith::CmpIOp>(op) && predicate.starts_with("u"))
    return {};
  return llvm::StringSwitch<ComparisonRecipe>(predicate)
      .Cases({"eq", "oeq"}, {"EqTensor"})
      .Cases({"ne", "une"}, {"NeTensor"})
      .Cases({"sgt", "ogt"}, {"GtTensor"})
      .Cases({"sge", "oge"}, {"GeTensor"})
      .Cases({"slt", "olt"}, {"GtTensor", true})
      .Cases({"sle", "ole"}, {"GeTensor", true})
      .Case("ule", {"GtTensor", false, true})
      .Case("ult", {"GeTensor", false, true})
      .Case("uge", {"GtTensor", true, true})
      .Case("ugt", {"GeTensor", true, true})
      .Default({});
}

bool nsa::hasElementwiseOperator(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      ascend::getDataTypeName(getElementTypeOrSelf(op->getResult(0))).empty())
    return false;
  Type operand = getElementTypeOrSelf(op->getOperands().back());
  if (isa<ascend::ActivationOp>(op) || !findComparison(op).callee.empty())
    return isDeviceNumber(operand);
  return !ascend::getDataTypeName(operand).empty() &&
         !findDirectOperator(op, operand).empty();
}

std::string nsa::describeMissingOperator(Operation *op) {
  auto types = llvm::map_range(op->getOperandTypes(), [](Type type) {
    return debugString(getElementTypeOrSelf(type));
  });
  return ("aclnn has no operator for '" + op->getName().getStringRef() +
          "' on (" + llvm::join(types, ", ") + ")")
      .str();
}

static DeviceView applyActivation(StringRef kind, const DeviceView &x) {
  if (kind == "sigmoid")
    return applyOperator("Sigmoid", x);
  auto y = DeviceView::allocate(x.getHost(), x.getElementType(), x.getSizes());
  callOperator(x.getHost(), "GeluV2", {x, Size(kind == "gelu_tanh"), y});
  return y;
}

DeviceView nsa::applyElementwise(Operation *op, ArrayRef<DeviceView> operands) {
  if (auto activation = dyn_cast<ascend::ActivationOp>(op))
    return applyActivation(activation.getKind(), operands.front());
  auto [callee, isSwapped, isNegated] = findComparison(op);
  if (callee.empty())
    return applyOperator(
        findDirectOperator(op, operands.back().getElementType()), operands,
        getElementTypeOrSelf(op->getResult(0)));
  DeviceView truth =
      applyComparison(callee, operands[isSwapped], operands[!isSwapped]);
  return isNegated ? applyComparison("EqTensor", truth, truth.getScalar(0))
                   : truth;
}

OpFoldResult nsa::findUniformElement(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  if (auto splat = tensor.getDefiningOp<tensor::SplatOp>())
    return getAsOpFoldResult(splat.getInput());
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    if (fill.value().getType() == getElementTypeOrSelf(tensor))
      return getAsOpFoldResult(fill.value());
  SplatElementsAttr constant;
  if (matchPattern(tensor, m_Constant(&constant)))
    return constant.getSplatValue<Attribute>();
  return nullptr;
}
