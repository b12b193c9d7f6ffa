//===- Softmax.cpp - The arithmetic of the attention kernels --------------===//

#include "Target/Ascend/StandIn/Attention/Softmax.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace nsa_stand_in;

static bool areFinite(const std::vector<float> &elements) {
  return std::all_of(elements.begin(), elements.end(),
                     [](float element) { return std::isfinite(element); });
}

/// The matrix unit takes its factors in the operands' type.
static void roundFactors(Matrix &matrix, aclDataType type, Ties ties) {
  if (type != ACL_FLOAT)
    for (float &element : matrix.elements)
      element = roundToHalf(element, type, ties);
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

const Rows::Row &Rows::get(int64_t row, int64_t head) {
  int64_t pageSize = view.sizes[1];
  expectData(row >= 0 && row < view.sizes[0] * pageSize,
             "a block reaches outside the keys");
  Row &cached = rows[row * view.sizes[2] + head];
  if (cached.elements.empty()) {
    cached.elements = view.slice(0, row / pageSize, 1)
                          .slice(1, row % pageSize, 1)
                          .slice(2, head, 1)
                          .load<float>();
    cached.isFinite = areFinite(cached.elements);
  }
  return cached;
}

Matrix Rows::gather(const Keys &keys, int64_t head) {
  Matrix matrix(static_cast<int64_t>(keys.size()), view.sizes[3]);
  for (int64_t i = 0; i < matrix.rows; ++i)
    std::copy_n(get(keys[i].row, head).elements.data(), matrix.columns,
                matrix[i]);
  return matrix;
}

Matrix Rows::getGroup(int64_t row, int64_t group, int64_t groupSize) {
  Matrix matrix(groupSize, view.sizes[3]);
  for (int64_t i = 0; i < groupSize; ++i)
    std::copy_n(get(row, group * groupSize + i).elements.data(), matrix.columns,
                matrix[i]);
  return matrix;
}

//===----------------------------------------------------------------------===//
// The forward pass
//===----------------------------------------------------------------------===//

ForwardPass::ForwardPass(const Operands &operands, Arithmetic arithmetic)
    : operands(operands), arithmetic(arithmetic), q(operands.q), k(operands.k),
      v(operands.v),
      out(operands.tokens * operands.heads * operands.valueSize, NAN),
      maxima(operands.tokens * operands.heads * 8, NAN), sums(maxima) {}

std::vector<float> ForwardPass::attend(int64_t query, int64_t group,
                                       const Keys &keys,
                                       const StatisticPlace &place) {
  // Beside a visible key, a masked one with a finite value changes nothing.
  bool seesKey = std::any_of(keys.begin(), keys.end(),
                             [](Key key) { return !key.isMasked; });
  Keys kept;
  Sizes origins;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (v.isFinite(keys[i].row, group) && keys[i].isMasked && seesKey)
      continue;
    kept.push_back(keys[i]);
    origins.push_back(static_cast<int64_t>(i));
  }

  int64_t size = operands.groupSize;
  Matrix weights =
      (k.gather(kept, group) * q.getGroup(query, group, size).transpose())
          .transpose();
  std::vector<float> shares(keys.size()), divisors(size, 1);
  for (int64_t i = 0; i < size; ++i) {
    float *row = weights[i], max = -INFINITY;
    for (size_t j = 0; j < kept.size(); ++j) {
      row[j] =
          kept[j].isMasked ? arithmetic.maskedScore : row[j] * operands.scale;
      max = std::max(max, row[j]);
    }
    for (size_t j = 0; j < kept.size(); ++j)
      row[j] = std::exp(row[j] - max);
    auto sum = static_cast<float>(std::accumulate(row, row + kept.size(), 0.0));
    for (size_t j = 0; j < kept.size(); ++j) {
      shares[origins[j]] += row[j] / sum;
      row[j] /= arithmetic.dividesLast ? 1 : sum;
    }
    if (arithmetic.dividesLast && !kept.empty())
      divisors[i] = sum;
    if (place) {
      std::fill_n(&maxima[8 * place(group * size + i)], 8, max);
      std::fill_n(&sums[8 * place(group * size + i)], 8, sum);
    }
  }

  roundFactors(weights, operands.q.type, arithmetic.ties);
  Matrix result = weights * v.gather(kept, group);
  float *target =
      &out[(query * operands.heads + group * size) * result.columns];
  for (int64_t i = 0; i < size; ++i)
    for (int64_t d = 0; d < result.columns; ++d)
      *target++ = result[i][d] / divisors[i];
  return shares;
}

void ForwardPass::store(const View &result, const View &max,
                        const View &sum) const {
  store(result);
  max.store(maxima);
  sum.store(sums);
}

//===----------------------------------------------------------------------===//
// The backward pass
//===----------------------------------------------------------------------===//

static View writeGradient(Plan &plan, const aclTensor *gradient,
                          const View &operand) {
  View view = plan.write(gradient, typeSet(operand.type));
  expectValid(view.sizes ==
                  Sizes(operand.sizes.begin() + 1, operand.sizes.end()),
              "a gradient's shape is not that of its operand");
  // The kernels sum in f32 in the workspace.
  plan.workspaceSize += 4 * view.count();
  return view;
}

GradientOperands::GradientOperands(Plan &plan, const Operands &operands,
                                   const aclTensor *dy, const aclTensor *out,
                                   const aclTensor *max, const aclTensor *sum,
                                   const aclTensor *dq, const aclTensor *dk,
                                   const aclTensor *dv)
    : dy(operands.readRows(plan, dy)), out(operands.readRows(plan, out)),
      max(operands.readStatistic(plan, max)),
      sum(operands.readStatistic(plan, sum)),
      dq(writeGradient(plan, dq, operands.q)),
      dk(writeGradient(plan, dk, operands.k)),
      dv(writeGradient(plan, dv, operands.v)) {}

/// The vector unit pairs each of the 8 copies with other keys.
static std::vector<float> loadStatistic(const View &view) {
  std::vector<float> copies = view.load<float>(), values;
  for (size_t i = 0; i < copies.size(); ++i) {
    if (i % 8 == 0)
      values.push_back(copies[i]);
    expectData(copies[i] == values.back() || std::isnan(values.back()),
               "the 8 copies of a statistic differ");
  }
  return values;
}

BackwardPass::BackwardPass(const Operands &operands,
                           const GradientOperands &tensors, Ties ties)
    : operands(operands), tensors(tensors), ties(ties), q(operands.q),
      k(operands.k), v(operands.v), dy(tensors.dy), out(tensors.out),
      maxima(loadStatistic(tensors.max)), sums(loadStatistic(tensors.sum)),
      dq(operands.q.count()), dk(operands.k.count()), dv(operands.v.count()) {}

void BackwardPass::attend(int64_t query, int64_t group, Keys keys,
                          const StatisticPlace &place) {
  int64_t size = operands.groupSize;
  Matrix queries = q.getGroup(query, group, size);
  Matrix slopes = dy.getGroup(query, group, size);
  Matrix results = out.getGroup(query, group, size);
  std::vector<float> max(size), sum(size), mean(size);
  bool isOrdinary = areFinite(queries.elements);
  for (int64_t i = 0; i < size; ++i) {
    max[i] = maxima[place(group * size + i)];
    sum[i] = sums[place(group * size + i)];
    mean[i] = std::inner_product(slopes[i], slopes[i + 1], results[i], 0.0F);
    isOrdinary &= std::isfinite(mean[i]) && max[i] > -FLT_MAX && sum[i] > 0;
  }
  // In an ordinary row, a masked key that is finite changes nothing.
  keys.erase(std::remove_if(keys.begin(), keys.end(),
                            [&](Key key) {
                              return k.isFinite(key.row, group) &&
                                     v.isFinite(key.row, group) &&
                                     key.isMasked && isOrdinary;
                            }),
             keys.end());

  Matrix gathered = k.gather(keys, group);
  Matrix weights = gathered * queries.transpose();
  Matrix scoreSlopes = v.gather(keys, group) * slopes.transpose();
  for (int64_t j = 0; j < weights.rows; ++j) {
    for (int64_t i = 0; i < size; ++i) {
      float score =
          keys[j].isMasked ? -FLT_MAX : weights[j][i] * operands.scale;
      weights[j][i] = std::exp(score - max[i]) / sum[i];
      scoreSlopes[j][i] = weights[j][i] * (scoreSlopes[j][i] - mean[i]);
    }
  }
  roundFactors(weights, operands.q.type, ties);
  roundFactors(scoreSlopes, operands.q.type, ties);

  std::vector<float> rows = (scoreSlopes.transpose() * gathered).elements;
  std::copy(rows.begin(), rows.end(),
            &dq[(query * operands.heads + group * size) * operands.headSize]);
  auto scatter = [&](const Matrix &terms, std::vector<float> &totals) {
    for (int64_t j = 0; j < terms.rows; ++j) {
      float *total =
          &totals[(keys[j].row * operands.keyHeads + group) * terms.columns];
      std::transform(terms[j], terms[j + 1], total, total, std::plus<>());
    }
  };
  scatter(scoreSlopes * queries, dk);
  scatter(weights * slopes, dv);
}

void BackwardPass::store() {
  for (std::vector<float> *gradient : {&dq, &dk})
    for (float &element : *gradient)
      element *= operands.scale;
  tensors.dq.store(dq);
  tensors.dk.store(dk);
  tensors.dv.store(dv);
}
