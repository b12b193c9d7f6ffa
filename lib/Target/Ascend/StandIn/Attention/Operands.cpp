//===- Operands.cpp - The checks that attention operators share -----------===//

#include "Target/Ascend/StandIn/Attention/Operands.h"

#include <algorithm>
#include <cstring>

using namespace nsa_stand_in;

void nsa_stand_in::expectAttentionChip(const Plan &plan) {
  expect(plan.chip.hasAttention, ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
         "this chip has no kernel for the operator");
}

void nsa_stand_in::expectTND(const char *layout, int status) {
  expect(layout && std::strcmp(layout, "TND") == 0, status,
         "the layout is not TND");
}

void nsa_stand_in::expectPresent(std::initializer_list<const void *> arguments,
                                 int status) {
  for (const void *argument : arguments)
    expect(argument, status, "a required argument is null");
}

static View addPageAxis(const View &view) {
  expectValid(view.rank() == 3 || view.rank() == 4, "a rank is wrong");
  return view.broadcastTo(broadcastShapes(view.sizes, Sizes(4, 1)));
}

Operands::Operands(const Plan &plan, const View &query, const View &key,
                   const View &value, int64_t headCount, double scale)
    : q(addPageAxis(query)), k(addPageAxis(key)), v(addPageAxis(value)),
      tokens(q.sizes[0] * q.sizes[1]), heads(q.sizes[2]), keyHeads(k.sizes[2]),
      headSize(q.sizes[3]), valueSize(v.sizes[3]),
      scale(static_cast<float>(scale)),
      leadingSizes(query.sizes.begin(), query.sizes.end() - 2) {
  expectAttentionChip(plan);
  expectValid(q.type == k.type && q.type == v.type, "the data types differ");
  expectValid(q.count() > 0 && k.count() > 0 && v.count() > 0,
              "a tensor is empty");
  expectValid(
      k.sizes[3] == headSize && valueSize <= headSize &&
          std::equal(k.sizes.begin(), k.sizes.end() - 1, v.sizes.begin()),
      "the shapes of the queries, keys and values do not match");
  expectTiling(heads == headCount && heads % keyHeads == 0,
               "the numbers of heads do not match");
  groupSize = heads / keyHeads;
}

Sizes Operands::getResultShape(const Sizes &tail) const {
  Sizes shape = leadingSizes;
  shape.insert(shape.end(), tail.begin(), tail.end());
  return shape;
}

static View expectShape(View view, const Sizes &shape) {
  expectValid(view.sizes == shape, "a tensor does not match the queries");
  return view;
}

View Operands::readRows(Plan &plan, const aclTensor *tensor) const {
  return addPageAxis(expectShape(plan.read(tensor, typeSet(q.type)),
                                 getResultShape({heads, valueSize})));
}

View Operands::writeRows(Plan &plan, const aclTensor *tensor) const {
  return expectShape(plan.write(tensor, typeSet(q.type)),
                     getResultShape({heads, valueSize}));
}

View Operands::readStatistic(Plan &plan, const aclTensor *tensor) const {
  return expectShape(plan.read(tensor, typeSet(ACL_FLOAT)), {tokens, heads, 8});
}

View Operands::writeStatistic(Plan &plan, const aclTensor *tensor) const {
  return expectShape(plan.write(tensor, typeSet(ACL_FLOAT)),
                     {tokens, heads, 8});
}

Batch::Batch(Plan &plan, const Operands &operands, const aclIntArray *queryEnds,
             const aclIntArray *keyEnds, size_t maxSequences)
    : heads(operands.heads) {
  expectTiling(queryEnds && keyEnds, "there are no sequence lengths");
  Sizes queries = plan.read(queryEnds), keys = plan.read(keyEnds);
  expectValid(operands.q.sizes[0] == 1 && operands.k.sizes[0] == 1,
              "a tensor is not [T, N, D]");
  expectTiling(queries.size() == keys.size(),
               "queries and keys have different numbers of sequences");
  expectTiling(!keys.empty() && keys.size() <= maxSequences,
               "there are no sequences, or too many");
  int64_t query = 0, key = 0;
  for (size_t i = 0; i < keys.size(); query = queries[i], key = keys[i++]) {
    expectValid(queries[i] >= query && keys[i] >= key, "the end offsets fall");
    sequences.push_back({query, queries[i] - query, key, keys[i] - key});
    expectValid(queries[i] == query || keys[i] > key,
                "a sequence has queries but no keys");
    maxQueries = std::max(maxQueries, queries[i] - query);
    maxKeys = std::max(maxKeys, keys[i] - key);
    minKeys = std::min(minKeys, keys[i] - key);
  }
  expectTiling(query <= operands.tokens && key <= operands.k.sizes[1],
               "the end offsets exceed a tensor");
  // The kernels take either number for the other.
  expectValid(query == operands.tokens, "the last end offset is not T");
  usesAllKeys = key == operands.k.sizes[1];
}

View nsa_stand_in::readPageTable(Plan &plan, const aclTensor *tensor,
                                 const View &pool, int64_t pageSize,
                                 const Sizes &lengths) {
  View table = plan.read(tensor, typeSet(ACL_INT32));
  expectTiling(table.rank() == 2 && !lengths.empty() &&
                   table.sizes[0] == static_cast<int64_t>(lengths.size()),
               "the page table does not have a row for each sequence");
  expectTiling(pool.sizes[1] == pageSize, "the pool has another page size");
  return table;
}

PageTable::PageTable(const View &table, const View &pool)
    : entries(table.load<int64_t>()), columns(table.sizes[1]),
      pages(pool.sizes[0]), pageSize(pool.sizes[1]) {}

int64_t PageTable::locate(int64_t sequence, int64_t row) const {
  expectData(row / pageSize < columns, "a row is past the page table");
  int64_t page = entries[sequence * columns + row / pageSize];
  expectData(page >= 0 && page < pages, "a page is outside the pool");
  return page * pageSize + row % pageSize;
}
