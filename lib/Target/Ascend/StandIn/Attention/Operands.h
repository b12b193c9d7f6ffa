//===- Operands.h - The checks that attention operators share ---*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_ATTENTION_OPERANDS_H
#define LIB_TARGET_ASCEND_STANDIN_ATTENTION_OPERANDS_H

#include "Target/Ascend/StandIn/Launch.h"

namespace nsa_stand_in {

/// Requires a chip with the NSA and flash attention kernels.
void expectAttentionChip(const Plan &plan);
/// Requires the layout "TND".
void expectTND(const char *layout, int status = ACLNN_ERR_PARAM_INVALID);
/// Refuses with `status` if one of the `arguments` is null.
void expectPresent(std::initializer_list<const void *> arguments, int status);

inline bool isMultipleOf16(int64_t size, int64_t most) {
  return size > 0 && size <= most && size % 16 == 0;
}

/// Queries, keys and values, each as [pages, rows, heads, head size]. A tensor
/// without pages has one.
struct Operands {
  Operands(const Plan &plan, const View &query, const View &key,
           const View &value, int64_t headCount, double scale);

  /// The shape of the queries, with `tail` in the place of the last two sizes.
  Sizes getResultShape(const Sizes &tail) const;
  /// Reads or writes a tensor with a row for each head of each query.
  View readRows(Plan &plan, const aclTensor *tensor) const;
  View writeRows(Plan &plan, const aclTensor *tensor) const;
  /// The same for a softmax's maxima or sums, which are repeated 8 times.
  View readStatistic(Plan &plan, const aclTensor *tensor) const;
  View writeStatistic(Plan &plan, const aclTensor *tensor) const;

  View q, k, v;
  int64_t tokens, heads, keyHeads, groupSize, headSize, valueSize;
  float scale;

private:
  Sizes leadingSizes;
};

struct Sequence {
  int64_t firstQuery, queries, firstKey, keys;
};

/// The sequences of a training operator, which takes end offsets.
struct Batch {
  Batch(Plan &plan, const Operands &operands, const aclIntArray *queryEnds,
        const aclIntArray *keyEnds, size_t maxSequences);

  /// Where the operators with flash attention's layout keep a statistic: each
  /// sequence has a slab of [heads, queries].
  int64_t getSlabPlace(const Sequence &sequence, int64_t query,
                       int64_t head) const {
    return sequence.firstQuery * heads + head * sequence.queries + query;
  }

  std::vector<Sequence> sequences;
  int64_t heads, maxQueries = 0, maxKeys = 0, minKeys = INT64_MAX;
  bool usesAllKeys;
};

/// Reads the page table of a decoding operator, which has a row for each of
/// the `lengths`.
View readPageTable(Plan &plan, const aclTensor *tensor, const View &pool,
                   int64_t pageSize, const Sizes &lengths);

/// Its entries, once a kernel runs.
class PageTable {
public:
  PageTable(const View &table, const View &pool);
  /// The flat row of the pool that holds a row of a sequence.
  int64_t locate(int64_t sequence, int64_t row) const;

private:
  Sizes entries;
  int64_t columns, pages, pageSize;
};

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_ATTENTION_OPERANDS_H
