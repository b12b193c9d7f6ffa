//===- BFloat16.cpp - bf16 vectors in few instructions --------------------===//

#include "Target/CPU/Vectors/BFloat16.h"

#include "Target/CPU/Vectors/AcrossLanes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nsa;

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

/// The lower 16 bits of each lane, in the order of memory.
static Value truncateWords(ImplicitLocOpBuilder &b, Value words,
                           bool isPaired) {
  int64_t lanes = countLanes(words);
  if (!isPaired)
    return arith::TruncIOp::create(b, VectorType::get(lanes, b.getI16Type()),
                                   words);
  Value even = takeLanes(b, words, 0, lanes / 2);
  Value odd =
      apply<arith::ShLIOp>(b, takeLanes(b, words, lanes / 2, lanes / 2), 16);
  auto picks = llvm::map_to_vector(
      llvm::seq(lanes), [&](int64_t lane) { return lane % 2 * lanes + lane; });
  even = reinterpret(b, even, b.getI16Type());
  odd = reinterpret(b, odd, b.getI16Type());
  return vector::ShuffleOp::create(b, even, odd, picks);
}

Value nsa::truncatePairs(ImplicitLocOpBuilder &b, Value words) {
  return reinterpret(b, truncateWords(b, words, /*isPaired=*/true),
                     b.getBF16Type());
}

/// Rounding on 16-bit lanes serves twice as many values at once.
Value nsa::roundToBFloat16(ImplicitLocOpBuilder &b, Value vector,
                           bool isPaired) {
  Value words = reinterpret(b, vector, b.getI32Type());
  Value kept = truncateWords(b, apply<arith::ShRUIOp>(b, words, 16), isPaired);
  Value dropped = truncateWords(b, words, isPaired);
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

/// Rounds one register of f32 lanes, or two.
static Value callConversion(ImplicitLocOpBuilder &b, ValueRange highFirst) {
  int64_t lanes = highFirst.size() * countLanes(highFirst.front());
  StringAttr name = b.getStringAttr(
      highFirst.size() == 1 ? "llvm.x86.avx512bf16.cvtneps2bf16.512"
                            : "llvm.x86.avx512bf16.cvtne2ps2bf16.512");
  auto call = LLVM::CallIntrinsicOp::create(
      b, VectorType::get(lanes, b.getBF16Type()), name, highFirst);
  return LLVM::BitcastOp::create(b, VectorType::get(lanes, b.getI16Type()),
                                 call.getResult(0));
}

Value nsa::convertToBFloat16(ImplicitLocOpBuilder &b, Value vector) {
  constexpr int64_t kRegister = 16;
  int64_t lanes = countLanes(vector);
  if (lanes == kRegister)
    return reinterpret(b, callConversion(b, vector), b.getBF16Type());

  SmallVector<int64_t> order;
  for (int64_t lane = 0; lane < 2 * kRegister; ++lane)
    order.push_back(lane % 2 * kRegister + lane / 2);
  Value result = arith::ConstantOp::create(
      b, b.getZeroAttr(VectorType::get(lanes, b.getI16Type())));
  for (int64_t first = 0; first < lanes; first += 2 * kRegister) {
    Value even = takeLanes(b, vector, first / 2, kRegister);
    Value odd = takeLanes(b, vector, (lanes + first) / 2, kRegister);
    Value both = callConversion(b, {odd, even});
    both = vector::ShuffleOp::create(b, both, both, order);
    auto picks = llvm::to_vector(llvm::seq(lanes));
    std::iota(picks.begin() + first, picks.begin() + first + 2 * kRegister,
              lanes);
    result = vector::ShuffleOp::create(b, result, both, picks);
  }
  return reinterpret(b, result, b.getBF16Type());
}

Value nsa::addPairProducts(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                           Value sums) {
  auto pairs = VectorType::get(2 * countLanes(sums), b.getBF16Type());
  Value left = LLVM::BitcastOp::create(b, pairs, lhs);
  Value right = LLVM::BitcastOp::create(b, pairs, rhs);
  return LLVM::CallIntrinsicOp::create(
             b, sums.getType(),
             b.getStringAttr("llvm.x86.avx512bf16.dpbf16ps.512"),
             ValueRange{sums, left, right})
      .getResult(0);
}
