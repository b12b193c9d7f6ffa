//===- Pairs.cpp - Factors as pairs of bf16 -------------------------------===//

#include "Target/CPU/Matrices/Pairs.h"

#include "Target/CPU/Vectors/BFloat16.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::nsa;

/// The f32 values of an AVX-512 register.
static constexpr int64_t kPairedLanes = 16;

static Value castToWords(CodeBuilder &b, Value halves) {
  int64_t words = cast<VectorType>(halves.getType()).getNumElements() / 2;
  return vector::BitCastOp::create(b, VectorType::get(words, b.getI32Type()),
                                   halves);
}

static Value roundToWords(CodeBuilder &b, Value values) {
  return castToWords(b, convertToBFloat16(b, values));
}

static void pairRows(CodeBuilder &b, const Matrix &source,
                     const Matrix &words) {
  Value zeros = arith::ConstantOp::create(
      b, b.getZeroAttr(VectorType::get(kPairedLanes, source.type)));
  auto both = llvm::to_vector(llvm::seq(2 * kPairedLanes));
  auto pack = [&](Value pair, bool hasOdd) {
    Value row = b.mul(pair, 2);
    auto packRegister = [&](Value column) {
      Value even = source.loadVector(b, row, column, kPairedLanes);
      Value odd =
          hasOdd ? source.loadVector(b, b.add(row, 1), column, kPairedLanes)
                 : zeros;
      words.store(
          b, roundToWords(b, vector::ShuffleOp::create(b, even, odd, both)),
          pair, column);
    };
    b.repeat(0, source.columns, packRegister, kPairedLanes);
  };
  Value whole = b.div(source.rows, 2);
  b.repeat(0, whole, [&](Value pair) { pack(pair, /*hasOdd=*/true); });
  b.branch(b.less(whole, words.rows), [&] { pack(whole, /*hasOdd=*/false); });
}

static void pairColumns(CodeBuilder &b, const Matrix &source,
                        const Matrix &words) {
  auto packRegister = [&](Value column) {
    Value mask = maskLanes(b, b.sub(source.columns, column), kPairedLanes);
    b.repeat(0, source.rows, [&](Value row) {
      Value values = source.loadVector(b, row, column, kPairedLanes, mask);
      words.store(b, roundToWords(b, values), row, b.div(column, 2));
    });
  };
  b.repeat(0, source.columns, packRegister, kPairedLanes);
}

Matrix nsa::packPairs(CodeBuilder &b, const Matrix &source,
                      const Matrix &words) {
  Matrix packed =
      (source.hasDenseRows() ? words : words.transpose())
          .slice(b, 0, 0, b.ceilDiv(source.rows, 2), source.columns);
  if (source.hasDenseRows())
    pairRows(b, source, packed);
  else
    pairColumns(b, source.transpose(), packed.transpose());
  return packed;
}

void nsa::copyPairs(CodeBuilder &b, Matrix source, const Matrix &words) {
  constexpr int64_t kHalves = 2 * kPairedLanes;
  source.type = b.getBF16Type();
  auto copy = [&](Value column, Value mask) {
    Value halves = source.loadVector(b, 0, column, kHalves, mask);
    words.store(b, castToWords(b, halves), 0, b.div(column, 2));
  };
  Value whole = b.roundDown(source.columns, kHalves);
  b.repeat(0, whole, [&](Value column) { copy(column, nullptr); }, kHalves);
  b.branch(b.less(whole, source.columns), [&] {
    copy(whole, maskLanes(b, b.sub(source.columns, whole), kHalves));
  });
}

void nsa::interleavePairs(CodeBuilder &b, const Matrix &source,
                          const Matrix &words) {
  auto halves = VectorType::get(2 * kPairedLanes, b.getI16Type());
  b.repeat(0, b.div(source.rows, 2), [&](Value pair) {
    auto interleave = [&](Value column) {
      auto load = [&](int64_t offset) {
        Value row = b.add(b.mul(pair, 2), offset);
        return vector::BitCastOp::create(
            b, halves, source.loadVector(b, row, column, kPairedLanes));
      };
      Value even = load(0);
      Value both = vector::InterleaveOp::create(b, even, load(1));
      words.store(b, castToWords(b, both), pair, b.mul(column, 2));
    };
    b.repeat(0, source.columns, interleave, kPairedLanes);
  });
}
