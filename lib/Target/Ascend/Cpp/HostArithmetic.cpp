//===- HostArithmetic.cpp - Scalar ops that EmitC gets wrong --------------===//

#include "Target/Ascend/Cpp/HostArithmetic.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nsa;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

/// As a signed number a true `i1` is -1, but a C++ `bool` is 1.
static void computeInI8(Operation *op) {
  using namespace arith;
  bool isSigned = isa<CeilDivSIOp, CmpIOp, DivSIOp, FloorDivSIOp, MaxSIOp,
                      MinSIOp, RemSIOp, ShRSIOp>(op);
  if (!isSigned && !isa<AddIOp, CeilDivUIOp, DivUIOp, MulIOp, RemUIOp, ShLIOp,
                        ShRUIOp, SubIOp>(op))
    return;
  if (!op->getOperand(0).getType().isInteger(1))
    return;
  CodeBuilder b(op);
  Type byte = b.getI8Type();
  for (OpOperand &operand : op->getOpOperands()) {
    Value ifTrue = ConstantIntOp::create(b, byte, isSigned ? -1 : 1);
    Value zero = ConstantIntOp::create(b, byte, 0);
    operand.set(SelectOp::create(b, operand.get(), ifTrue, zero));
  }
  if (isa<CmpIOp>(op))
    return;
  b.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  result.setType(byte);
  auto lowestBit = TruncIOp::create(b, b.getI1Type(), result);
  result.replaceAllUsesExcept(lowestBit, lowestBit);
}

/// Upstream's expansion takes 0 and -0 for equal.
static void orderZeros(Operation *op) {
  using namespace arith;
  if (!isa<MaximumFOp, MinimumFOp>(op))
    return;
  CodeBuilder b(op);
  b.setInsertionPointAfter(op);
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  Value result = op->getResult(0);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(result.getType()));
  Value isLeftZero = CmpFOp::create(b, CmpFPredicate::OEQ, lhs, zero);
  Value areZeros =
      b.both(isLeftZero, CmpFOp::create(b, CmpFPredicate::OEQ, rhs, zero));
  // A sum of zeros is -0 only if both are.
  Value extreme =
      isa<MaximumFOp>(op)
          ? Value(AddFOp::create(b, lhs, rhs))
          : NegFOp::create(b, SubFOp::create(b, NegFOp::create(b, lhs), rhs));
  auto ordered = SelectOp::create(b, areZeros, extreme, result);
  result.replaceAllUsesExcept(ordered, ordered);
}

/// C++ has no portable 16-bit floats. In f64 each op still rounds only once.
static void computeInF64(Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      isa<arith::ConstantOp, arith::SelectOp>(op))
    return;
  CodeBuilder b(op);
  Value result = op->getResult(0);
  Type type = result.getType(), f64 = b.getF64Type();
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    Value wide = op->getOperand(0);
    if (!isHalf(wide.getType()) && !isHalf(type))
      return;
    if (!wide.getType().isF64())
      wide = arith::ExtFOp::create(b, f64, wide);
    result.replaceAllUsesWith(
        type.isF64() ? wide : arith::TruncFOp::create(b, type, wide));
    return op->erase();
  }
  for (OpOperand &operand : op->getOpOperands())
    if (isHalf(operand.get().getType()))
      operand.set(arith::ExtFOp::create(b, f64, operand.get()));
  if (!isHalf(type))
    return;
  b.setInsertionPointAfter(op);
  result.setType(f64);
  auto rounded = arith::TruncFOp::create(b, type, result);
  result.replaceAllUsesExcept(rounded, rounded);
}

void nsa::prepareHostArithmetic(Operation *root) {
  root->walk(computeInF64);
  root->walk(computeInI8);
  root->walk(orderZeros);
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

namespace {
/// Upstream would write `|` and `&` between truths too.
template <typename OpT, typename LogicalOpT>
struct EmitLogical final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor args,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(1))
      return rewriter.notifyMatchFailure(op, "the operands are no truths");
    rewriter.replaceOpWithNewOp<LogicalOpT>(op, op.getType(), args.getLhs(),
                                            args.getRhs());
    return success();
  }
};

/// Upstream has no pattern for a truth as a signed number, which is -1 or 0.
template <typename OpT>
struct EmitSignedTruth final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor args,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getIn().getType().isInteger(1))
      return rewriter.notifyMatchFailure(op, "the operand is no truth");
    Type type = this->getTypeConverter()->convertType(op.getType());
    Value minusOne =
        emitc::LiteralOp::create(rewriter, op.getLoc(), type, "-1");
    Value zero = emitc::LiteralOp::create(rewriter, op.getLoc(), type, "0");
    rewriter.replaceOpWithNewOp<emitc::ConditionalOp>(op, type, args.getIn(),
                                                      minusOne, zero);
    return success();
  }
};

/// Between f64 and the bits of a 16-bit float.
template <typename OpT>
struct EmitHalfConversion final : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor args,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr bool widens = std::is_same_v<OpT, arith::ExtFOp>;
    Type narrow = widens ? op.getIn().getType() : op.getType();
    if (!isHalf(narrow))
      return rewriter.notifyMatchFailure(op, "C++ has both types");
    Value fractionBits =
        emitc::LiteralOp::create(rewriter, op.getLoc(), rewriter.getI32Type(),
                                 narrow.isF16() ? "10" : "7");
    rewriter.replaceOpWithNewOp<emitc::CallOpaqueOp>(
        op, this->getTypeConverter()->convertType(op.getType()),
        widens ? "widenHalf" : "narrowToHalf",
        ValueRange{args.getIn(), fractionBits});
    return success();
  }
};
} // namespace

void nsa::populateHostArithmeticPatterns(const TypeConverter &converter,
                                         RewritePatternSet &patterns) {
  patterns.add<
      EmitHalfConversion<arith::ExtFOp>, EmitHalfConversion<arith::TruncFOp>,
      EmitLogical<arith::AndIOp, emitc::LogicalAndOp>,
      EmitLogical<arith::OrIOp, emitc::LogicalOrOp>,
      EmitSignedTruth<arith::ExtSIOp>, EmitSignedTruth<arith::IndexCastOp>,
      EmitSignedTruth<arith::SIToFPOp>>(converter, patterns.getContext(),
                                        /*benefit=*/2);
}
