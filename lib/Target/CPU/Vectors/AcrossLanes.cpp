//===- AcrossLanes.cpp - Adding up the lanes of vectors -------------------===//

#include "Target/CPU/Vectors/AcrossLanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::nsa;

/// Shuffles are cheapest within 128 bits.
static constexpr int64_t kBlockLanes = 4;

int64_t nsa::countLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

Value nsa::takeLanes(ImplicitLocOpBuilder &b, Value vector, int64_t first,
                     int64_t count) {
  if (count == countLanes(vector))
    return vector;
  return vector::ShuffleOp::create(
      b, vector, vector, llvm::to_vector(llvm::seq(first, first + count)));
}

Value nsa::addHalves(ImplicitLocOpBuilder &b, Value vector, int64_t width) {
  for (int64_t half = countLanes(vector) / 2; half >= width; half /= 2) {
    Value low = takeLanes(b, vector, 0, half);
    vector = arith::AddFOp::create(b, low, takeLanes(b, vector, half, half));
  }
  return vector;
}

Value nsa::combineLanes(ImplicitLocOpBuilder &b, Value vector,
                        function_ref<Value(Value, Value)> combine) {
  for (int64_t half = countLanes(vector) / 2; half >= 1; half /= 2) {
    Value low = takeLanes(b, vector, 0, half);
    vector = combine(low, takeLanes(b, vector, half, half));
  }
  return vector::ExtractOp::create(b, vector, 0);
}

Value nsa::combineLanes(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                        Value vector) {
  return combineLanes(b, vector, [&](Value lhs, Value rhs) {
    return vector::makeArithReduction(b, b.getLoc(), kind, lhs, rhs);
  });
}

/// Adds the halves of each block. The sums from the two vectors alternate, in
/// runs of `run` lanes.
static Value mergeBlocks(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                         int64_t run) {
  int64_t lanes = countLanes(lhs);
  auto interleave = [&](int64_t first) -> Value {
    auto picks = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      int64_t place = lane % kBlockLanes, turn = place / run;
      return turn % 2 * lanes + lane - place + first + turn / 2 + place % run;
    });
    return vector::ShuffleOp::create(b, lhs, rhs, picks);
  };
  Value low = interleave(0);
  return arith::AddFOp::create(b, low, interleave(kBlockLanes / 2));
}

/// One block with the sum of each of up to four vectors.
static Value addLanesOfFew(ImplicitLocOpBuilder &b, ValueRange vectors) {
  if (vectors.size() == 1)
    return addHalves(b, vectors.front(), 1);
  Value front = mergeBlocks(b, vectors[0], vectors[1], 1);
  if (vectors.size() == 2)
    return addHalves(b, front, 2);
  Value back = mergeBlocks(b, vectors[2], vectors.back(), 1);
  return addHalves(b, mergeBlocks(b, front, back, 2), kBlockLanes);
}

SmallVector<Value> nsa::addLanes(ImplicitLocOpBuilder &b, ValueRange vectors) {
  SmallVector<Value> sums;
  while (!vectors.empty()) {
    int64_t count = std::min<int64_t>(vectors.size(), kBlockLanes);
    Value block = addLanesOfFew(b, vectors.take_front(count));
    for (int64_t lane = 0; lane < count; ++lane)
      sums.push_back(vector::ExtractOp::create(b, block, lane));
    vectors = vectors.drop_front(count);
  }
  return sums;
}
