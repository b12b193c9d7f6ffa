//===- BFloat16Pairs.cpp - bf16 vectors without shuffles ------------------===//

#include "CPU/Vectors/BFloat16Pairs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

static int64_t countLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

static Value reinterpret(ImplicitLocOpBuilder &b, Value vector, Type element) {
  int64_t bits = countLanes(vector) *
                 cast<VectorType>(vector.getType()).getElementTypeBitWidth();
  return vector::BitCastOp::create(
      b, VectorType::get(bits / element.getIntOrFloatBitWidth(), element),
      vector);
}

/// `OpT` of each lane of `vector` and `constant`.
template <typename OpT>
static Value apply(ImplicitLocOpBuilder &b, Value vector, uint64_t constant) {
  auto type = cast<VectorType>(vector.getType());
  auto splat = DenseElementsAttr::get(
      type, APInt(type.getElementTypeBitWidth(), constant));
  return OpT::create(b, vector, arith::ConstantOp::create(b, splat));
}

Value nsa::extendPairs(ImplicitLocOpBuilder &b, Value vector) {
  Value words = reinterpret(b, vector, b.getI32Type());
  Value even = apply<arith::ShLIOp>(b, words, 16);
  Value odd = apply<arith::AndIOp>(b, words, 0xffff0000);
  auto all = llvm::to_vector(llvm::seq(countLanes(vector)));
  return reinterpret(b, vector::ShuffleOp::create(b, even, odd, all),
                     b.getF32Type());
}

Value nsa::truncatePairs(ImplicitLocOpBuilder &b, Value vector) {
  int64_t lanes = countLanes(vector);
  Value words = reinterpret(b, vector, b.getI32Type());
  auto half = [&](int64_t first) -> Value {
    return vector::ShuffleOp::create(
        b, words, words, llvm::to_vector(llvm::seq(first, first + lanes / 2)));
  };
  auto blend = [&](Value even, Value odd) -> Value {
    SmallVector<int64_t> picks;
    for (int64_t lane = 0; lane < lanes; ++lane)
      picks.push_back(lane % 2 == 0 ? lane : lanes + lane);
    even = reinterpret(b, even, b.getI16Type());
    odd = reinterpret(b, odd, b.getI16Type());
    return vector::ShuffleOp::create(b, even, odd, picks);
  };
  // Rounding on 16-bit lanes serves both halves at once.
  Value even = half(0), odd = half(lanes / 2);
  Value kept = blend(apply<arith::ShRUIOp>(b, even, 16), odd);
  Value dropped = blend(even, apply<arith::ShLIOp>(b, odd, 16));
  // An even result lowers a tie to just below the middle. This subtraction and
  // the addition below saturate, and LLVM makes one instruction of each.
  Value isEven =
      apply<arith::AndIOp>(b, apply<arith::XOrIOp>(b, kept, 0xffff), 1);
  dropped = arith::SubIOp::create(b, arith::MaxUIOp::create(b, dropped, isEven),
                                  isEven);
  Value carry = apply<arith::ShRUIOp>(b, dropped, 15);
  // The NaNs 0xffff and 0x7fff must not wrap around.
  Value room = apply<arith::XOrIOp>(b, carry, 0xffff);
  Value rounded =
      arith::AddIOp::create(b, arith::MinUIOp::create(b, kept, room), carry);
  rounded = arith::MaxSIOp::create(b, rounded, kept);
  return reinterpret(b, rounded, b.getBF16Type());
}
