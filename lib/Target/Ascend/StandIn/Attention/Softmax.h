//===- Softmax.h - The arithmetic of the attention kernels ------*- C++ -*-===//
//
// A step takes one query with all heads of one group, and the keys that the
// kernel reads for it. A masked key is still multiplied, so its NaN spreads.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_TARGET_ASCEND_STANDIN_ATTENTION_SOFTMAX_H
#define LIB_TARGET_ASCEND_STANDIN_ATTENTION_SOFTMAX_H

#include "Target/Ascend/StandIn/Attention/Operands.h"
#include "Target/Ascend/StandIn/Matrix.h"

#include <cfloat>

namespace nsa_stand_in {

struct Key {
  int64_t row;
  bool isMasked;
};
using Keys = std::vector<Key>;

/// The rows of a tensor of [pages, rows, heads, size], read when first needed.
class Rows {
public:
  explicit Rows(const View &view)
      : view(view), rows(view.sizes[0] * view.sizes[1] * view.sizes[2]) {}

  bool isFinite(int64_t row, int64_t head) { return get(row, head).isFinite; }
  /// Has a row for each key.
  Matrix gather(const Keys &keys, int64_t head);
  /// Has a row for each head of the group.
  Matrix getGroup(int64_t row, int64_t group, int64_t groupSize);

private:
  struct Row {
    std::vector<float> elements;
    bool isFinite;
  };
  const Row &get(int64_t row, int64_t head);

  View view;
  std::vector<Row> rows;
};

/// What tells one kernel's arithmetic from another's.
struct Arithmetic {
  /// For the probabilities, before they are multiplied.
  Ties ties;
  /// Whether the division by the sum comes after the product with the values.
  bool dividesLast = false;
  float maskedScore = -FLT_MAX;
};

/// Maps a head of the current query to the position of its statistics.
using StatisticPlace = std::function<int64_t(int64_t head)>;

class ForwardPass {
public:
  ForwardPass(const Operands &operands, Arithmetic arithmetic);

  /// Returns each key's probability, summed over the heads of the group.
  std::vector<float> attend(int64_t query, int64_t group, const Keys &keys,
                            const StatisticPlace &place = nullptr);
  /// Rows that no step reached get what new memory holds.
  void store(const View &result) const { result.store(out); }
  void store(const View &result, const View &max, const View &sum) const;

private:
  Operands operands;
  Arithmetic arithmetic;
  Rows q, k, v;
  std::vector<float> out, maxima, sums;
};

/// The tensors of a gradient, beside the queries, keys and values.
struct GradientOperands {
  GradientOperands(Plan &plan, const Operands &operands, const aclTensor *dy,
                   const aclTensor *out, const aclTensor *max,
                   const aclTensor *sum, const aclTensor *dq,
                   const aclTensor *dk, const aclTensor *dv);

  View dy, out, max, sum, dq, dk, dv;
};

class BackwardPass {
public:
  BackwardPass(const Operands &operands, const GradientOperands &tensors,
               Ties ties);

  void attend(int64_t query, int64_t group, Keys keys,
              const StatisticPlace &place);
  void store();

private:
  Operands operands;
  GradientOperands tensors;
  Ties ties;
  Rows q, k, v, dy, out;
  std::vector<float> maxima, sums, dq, dk, dv;
};

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_ATTENTION_SOFTMAX_H
