//===- MicroKernel.cpp - A tile of sums in registers ----------------------===//

#include "Target/CPU/Matrices/MicroKernel.h"

#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Vectors/BFloat16.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nsa;

Value nsa::addNumbers(CodeBuilder &b, Value lhs, Value rhs) {
  return vector::makeArithReduction(b, b.getLoc(), vector::CombiningKind::ADD,
                                    lhs, rhs);
}

Value nsa::multiplyAndAdd(CodeBuilder &b, Value lhs, Value rhs, Value addend) {
  if (isa<FloatType>(getElementTypeOrSelf(addend)))
    return cpu::MulAddOp::create(b, lhs, rhs, addend);
  return addNumbers(b, arith::MulIOp::create(b, lhs, rhs), addend);
}

MicroKernel MicroKernel::get(const VectorTarget &target, Type element) {
  int64_t lanes = target.registerBits / element.getIntOrFloatBitWidth();
  // AVX-512 has 32 registers and the others 16. Without FMA a product needs
  // one.
  return {element, target.registerBits == 128 ? 4 : 6,
          target.registerBits == 512 ? 4 : 2, lanes};
}

Values MicroKernel::getZeros(CodeBuilder &b) const {
  return Values(rows * vectors,
                arith::ConstantOp::create(b, b.getZeroAttr(getVectorType())));
}

Values MicroKernel::multiply(CodeBuilder &b, const Size &depth, ValueRange sums,
                             LoadScalar loadLeft, LoadVector loadRight) const {
  auto addStep = [&](Value step, ValueRange old) {
    Values right, next;
    for (int64_t vector = 0; vector < vectors; ++vector)
      right.push_back(loadRight(step, vector * lanes));
    for (int64_t row = 0; row < rows; ++row) {
      Value left = vector::BroadcastOp::create(b, right[0].getType(),
                                               loadLeft(row, step));
      for (Value vector : right) {
        Value sum = old[next.size()];
        next.push_back(takesPairs ? addPairProducts(b, left, vector, sum)
                                  : multiplyAndAdd(b, left, vector, sum));
      }
    }
    return next;
  };
  auto addSteps = [&](Value first, ValueRange old) {
    Values next(old);
    for (int64_t offset = 0; offset < unrolledSteps; ++offset)
      next = addStep(b.add(first, offset), next);
    return next;
  };
  Value whole = b.roundDown(depth, unrolledSteps);
  Values next = b.loop(0, whole, sums, addSteps, unrolledSteps);
  return unrolledSteps == 1 ? next : b.loop(whole, depth, next, addStep);
}

Values MicroKernel::multiply(CodeBuilder &b, ValueRange sums,
                             const Matrix &left, const Matrix &right) const {
  return multiply(
      b, left.columns, sums,
      [&](int64_t row, Value step) { return left.load(b, row, step); },
      [&](Value step, int64_t column) {
        return right.loadVector(b, step, column, lanes);
      });
}

void MicroKernel::store(CodeBuilder &b, ValueRange sums, const Matrix &target,
                        Condition adds) const {
  auto storeAll = [&](bool addsOld) {
    for (int64_t index = 0; index < rows * vectors; ++index) {
      int64_t row = index / vectors, column = index % vectors * lanes;
      Value sum = sums[index];
      if (addsOld)
        sum = addNumbers(b, sum, target.loadVector(b, row, column, lanes));
      target.store(b, sum, row, column);
    }
  };
  b.branch(adds, [&] { storeAll(true); }, [&] { storeAll(false); });
}
