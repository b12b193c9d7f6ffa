//===- NormalizeArithmetic.cpp - Scalar arithmetic, made plain ------------===//

#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/Transforms/ScalarWorkarounds.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

/// `type`, or its shape, with another element type.
static Type withElementType(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

static unsigned getWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

/// The index dialect's folders and lowerings overflow at the ends of the range
/// (#216042, #215696), where those of arith do not.
static void replaceIndexOp(Operation *op) {
  if (op->getName().getDialectNamespace() != "index")
    return;
  CodeBuilder b(op);
  StringRef name = llvm::StringSwitch<StringRef>(op->getName().stripDialect())
                       .Case("add", "addi")
                       .Case("and", "andi")
                       .Case("casts", "index_cast")
                       .Case("castu", "index_castui")
                       .Case("ceildivs", "ceildivsi")
                       .Case("ceildivu", "ceildivui")
                       .Case("divs", "divsi")
                       .Case("divu", "divui")
                       .Case("floordivs", "floordivsi")
                       .Case("mul", "muli")
                       .Case("rems", "remsi")
                       .Case("remu", "remui")
                       .Case("sub", "subi")
                       .Default("");
  auto isSignless = [](Type type) { return type.isSignlessIntOrIndex(); };
  Operation *replacement;
  if (auto comparison = dyn_cast<index::CmpOp>(op))
    replacement = arith::CmpIOp::create(
        b, *arith::symbolizeCmpIPredicate(stringifyEnum(comparison.getPred())),
        comparison.getLhs(), comparison.getRhs());
  else if (!name.empty() && llvm::all_of(op->getOperandTypes(), isSignless) &&
           isSignless(op->getResult(0).getType()))
    replacement =
        b.OpBuilder::create(b.getLoc(), b.getStringAttr("arith." + name),
                            op->getOperands(), op->getResultTypes());
  else
    return;
  op->replaceAllUsesWith(replacement);
  op->erase();
}

/// Upstream's expansion of `ceildiv` negates the dividend (#223127).
static void avoidAffineCeilDiv(affine::AffineApplyOp op) {
  AffineExpr expr = op.getMap().getResult(0);
  SmallVector<AffineBinaryOpExpr> divisions;
  expr.walk([&](AffineExpr part) {
    if (part.getKind() == AffineExprKind::CeilDiv)
      divisions.push_back(cast<AffineBinaryOpExpr>(part));
  });
  for (AffineBinaryOpExpr division : llvm::reverse(divisions)) {
    AffineExpr lhs = division.getLHS(), rhs = division.getRHS();
    expr = expr.replace(division, lhs.floorDiv(rhs) + (lhs % rhs).ceilDiv(rhs));
  }
  op.setMap(AffineMap::get(op.getMap().getNumDims(),
                           op.getMap().getNumSymbols(), expr));
}

/// Patterns keep these flags on ops that they have changed, and so make poison
/// of a valid program (#140328).
static void dropOverflowFlags(arith::ArithIntegerOverflowFlagsInterface op) {
  op->setAttr(op.getIntegerOverflowAttrName(),
              arith::IntegerOverflowFlagsAttr::get(
                  op->getContext(), arith::IntegerOverflowFlags::none));
}

/// Upstream folds a cast and its inverse even where the first loses bits
/// (#189042), so a truncation loses them instead.
static void splitNarrowingIndexCast(Operation *op) {
  if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return;
  Value source = op->getOperand(0), result = op->getResult(0);
  Type type = result.getType();
  if (isa<BaseMemRefType>(type) || getWidth(source.getType()) <= getWidth(type))
    return;
  CodeBuilder b(op);
  Type word = withElementType(type, b.getI64Type());
  if (getElementTypeOrSelf(type).isIndex())
    return op->setOperand(0, arith::TruncIOp::create(b, word, source));
  b.setInsertionPointAfter(op);
  result.setType(word);
  auto narrow = arith::TruncIOp::create(b, type, result);
  result.replaceAllUsesExcept(narrow, narrow);
}

/// These ops accept `index`, but their patterns need a width (#84986).
static void computeInI64(Operation *op) {
  if (!isa<arith::AddUIExtendedOp, arith::MulSIExtendedOp,
           arith::MulUIExtendedOp, math::FPowIOp, math::IPowIOp>(op))
    return;
  CodeBuilder b(op);
  for (OpOperand &operand : op->getOpOperands())
    if (operand.get().getType().isIndex())
      operand.set(arith::IndexCastOp::create(b, b.getI64Type(), operand.get()));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    if (!result.getType().isIndex())
      continue;
    result.setType(b.getI64Type());
    auto cast = arith::IndexCastOp::create(b, b.getIndexType(), result);
    result.replaceAllUsesExcept(cast, cast);
  }
}

/// Upstream's expansion swaps the limits (#175012).
static void expandClamp(math::ClampFOp op) {
  CodeBuilder b(op);
  Value capped = arith::MinimumFOp::create(b, op.getValue(), op.getMax());
  op->replaceAllUsesWith(arith::MaximumFOp::create(b, capped, op.getMin()));
  op.erase();
}

/// Upstream lowers neither test.
static void expandClassification(Operation *op) {
  if (!isa<math::IsInfOp, math::IsNormalOp>(op))
    return;
  CodeBuilder b(op);
  Value number = op->getOperand(0);
  auto compare = [&, magnitude = Value(math::AbsFOp::create(b, number))](
                     arith::CmpFPredicate predicate, const APFloat &limit) {
    return arith::CmpFOp::create(
        b, predicate, magnitude,
        createScalarOrSplatConstant(b, b.getLoc(), number.getType(), limit));
  };
  const llvm::fltSemantics &format =
      cast<FloatType>(getElementTypeOrSelf(number)).getFloatSemantics();
  Value answer = compare(isa<math::IsInfOp>(op) ? arith::CmpFPredicate::OEQ
                                                : arith::CmpFPredicate::OLT,
                         APFloat::getInf(format));
  if (isa<math::IsNormalOp>(op))
    answer = b.both(answer, compare(arith::CmpFPredicate::OGE,
                                    APFloat::getSmallestNormalized(format)));
  op->getResult(0).replaceAllUsesWith(answer);
  op->erase();
}

/// By way of f32 a large integer would round twice. In f64 it is exact, or its
/// lowest bit can stand for all that are lost.
static void convertToBFloat16Once(Operation *op) {
  if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op) ||
      !op->getResult(0).getType().isBF16() ||
      getWidth(op->getOperand(0).getType()) <= 24)
    return;
  CodeBuilder b(op);
  Value number = op->getOperand(0), result = op->getResult(0);
  if (number.getType().isInteger(64)) {
    auto constant = [&](int64_t value) -> Value {
      return arith::ConstantIntOp::create(b, value, 64);
    };
    constexpr int64_t kLostBits = 0x7ff, kExact = int64_t{1} << 53;
    Value lost = arith::AndIOp::create(b, number, constant(kLostBits));
    Value sticky = arith::AddIOp::create(b, lost, constant(kLostBits));
    sticky = arith::OrIOp::create(b, number, sticky);
    sticky = arith::AndIOp::create(b, sticky, constant(~kLostBits));
    int64_t bias = isa<arith::SIToFPOp>(op) ? kExact : 0;
    Value biased = arith::AddIOp::create(b, number, constant(bias));
    Value isExact = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, biased,
                                          constant(kExact + bias));
    op->setOperand(0, b.select(isExact, number, sticky));
  }
  b.setInsertionPointAfter(op);
  result.setType(b.getF64Type());
  auto rounded = arith::TruncFOp::create(b, b.getBF16Type(), result);
  result.replaceAllUsesExcept(rounded, rounded);
}

/// The CPU would trap, and take the host with it.
static void guardDivision(Operation *op) {
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                      arith::FloorDivSIOp>(op);
  if (!isSigned && !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    return;
  Type type = op->getResult(0).getType();
  if (!type.isIntOrIndex() || op->removeAttr(NSADialect::kProvenAttrName))
    return;
  CodeBuilder b(op);
  unsigned width = getWidth(type);
  auto constant = [&](const APInt &value) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
  };
  auto differs = [&](unsigned operand, const APInt &value) {
    return b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::ne, op->getOperand(operand), constant(value));
  };
  Value isValid = differs(1, APInt::getZero(width));
  buildCheck(b, op, isValid, "divides by zero");
  if (isSigned) {
    Value isOtherDivisor = differs(1, APInt::getAllOnes(width));
    Value fits =
        b.either(differs(0, APInt::getSignedMinValue(width)), isOtherDivisor);
    buildCheck(b, op, fits, "overflows: it divides the lowest integer by -1");
    isValid = b.both(isValid, fits);
  }
  // Some of these ops claim to be pure, and are hoisted above their check
  // (#188263).
  op->setOperand(
      1, b.select(isValid, op->getOperand(1), constant(APInt(width, 1))));
}

void nsa::normalizeArithmetic(Operation *root) {
  root->walk(replaceIndexOp);
  root->walk(avoidAffineCeilDiv);
  root->walk(dropOverflowFlags);
  root->walk(splitNarrowingIndexCast);
  root->walk(computeInI64);
  root->walk(expandClamp);
  root->walk(expandClassification);
  root->walk(convertToBFloat16Once);
  root->walk(guardDivision);
}
