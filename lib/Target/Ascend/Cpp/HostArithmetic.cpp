//===- HostArithmetic.cpp - Scalar ops that EmitC gets wrong --------------===//

#include "Target/Ascend/Cpp/HostArithmetic.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"

using namespace mlir;
using namespace mlir::nsa;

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

void nsa::prepareHostArithmetic(Operation *root) {
  root->walk(computeInI8);
  root->walk(orderZeros);
}
