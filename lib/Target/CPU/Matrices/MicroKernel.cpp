//===- MicroKernel.cpp - A tile of sums in registers ----------------------===//

#include "Target/CPU/Matrices/MicroKernel.h"

#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Vectors/BFloat16.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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
          target.registerBits == 512 ? 4 : 2, lanes,
          target.registerBits == 256 ? 4 : 1};
}

Values MicroKernel::getZeros(CodeBuilder &b) const {
  return Values(rows * vectors,
                arith::ConstantOp::create(b, b.getZeroAttr(getVectorType())));
}

Values MicroKernel::multiply(CodeBuilder &b, const Matrix &left,
                             const Matrix &right) const {
  auto addStep = [&](Value step, ValueRange old) {
    Values loaded, next;
    for (int64_t vector = 0; vector < vectors; ++vector)
      loaded.push_back(right.loadVector(b, step, vector * lanes, lanes));
    for (int64_t row = 0; row < rows; ++row) {
      Value factor = vector::BroadcastOp::create(b, loaded[0].getType(),
                                                 left.load(b, row, step));
      for (Value vector : loaded) {
        Value sum = old[next.size()];
        next.push_back(takesPairs ? addPairProducts(b, factor, vector, sum)
                                  : multiplyAndAdd(b, factor, vector, sum));
      }
    }
    return next;
  };
  auto addSteps = [&](Value first, ValueRange old) {
    Values next = addStep(first, old);
    for (int64_t offset = 1; offset < unrolledSteps; ++offset) {
      // LLVM would move neighbouring loads of two steps together, and spill
      // them. This fence is no instruction.
      LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, "singlethread");
      next = addStep(b.add(first, offset), next);
    }
    return next;
  };
  Value whole = b.roundDown(left.columns, unrolledSteps);
  Values sums = b.loop(0, whole, getZeros(b), addSteps, unrolledSteps);
  return unrolledSteps == 1 ? sums : b.loop(whole, left.columns, sums, addStep);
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
