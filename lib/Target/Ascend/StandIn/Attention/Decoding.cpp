//===- Decoding.cpp - Attention over a paged cache ------------------------===//

#include "Target/Ascend/StandIn/Attention/BlockChoice.h"
#include "Target/Ascend/StandIn/Attention/Softmax.h"
#include "aclnnop/aclnn_nsa_compress_attention_infer.h"
#include "aclnnop/aclnn_nsa_selected_attention_infer.h"

#include <algorithm>
#include <cstring>
#include <set>

using namespace nsa_stand_in;

/// Views a pool of [pages, rows, heads * size] with its heads apart.
static View splitHeads(View pool, int64_t heads) {
  expectValid(pool.rank() == 3 && heads > 0 && pool.sizes[2] % heads == 0,
              "a pool is not [pages, rows, heads * size]");
  int64_t size = pool.sizes[2] / heads;
  pool.sizes = {pool.sizes[0], pool.sizes[1], heads, size};
  pool.strides.insert(pool.strides.begin() + 2, size * pool.strides[2]);
  return pool;
}

/// Whether the layout is "BSND" rather than "TND".
static bool isPadded(const char *layout, const aclTensor *query) {
  bool isBSND = std::strcmp(layout, "BSND") == 0;
  if (!isBSND)
    expectTND(layout);
  expectValid(query->view.rank() == 3 + isBSND,
              "the queries do not have the layout's rank");
  return isBSND;
}

/// Decoding takes plain lengths. The keys of each sequence count from 0.
static std::vector<Sequence> cutQueries(const Operands &operands, bool isBSND,
                                        const Sizes &queries,
                                        const Sizes &keys) {
  expectTiling(queries.size() == keys.size(),
               "queries and keys have different numbers of sequences");
  std::vector<Sequence> sequences;
  int64_t first = 0, pitch = operands.q.sizes[1];
  for (size_t i = 0; i < keys.size(); ++i) {
    expectTiling(queries[i] >= 1 && queries[i] <= 4 && queries[i] <= pitch,
                 "a sequence does not have 1 to 4 queries");
    sequences.push_back({first, queries[i], 0, keys[i]});
    first += isBSND ? pitch : queries[i];
  }
  expectTiling(first == operands.tokens,
               "the queries do not match the lengths");
  return sequences;
}

NSA_DEFINE_OPERATOR(aclnnNsaCompressAttentionInfer, const aclTensor *query,
                    const aclTensor *key, const aclTensor *value,
                    const aclTensor *attentionMaskOptional,
                    const aclTensor *blockTableOptional,
                    const aclIntArray *actualQSeqLenOptional,
                    const aclIntArray *actualCmpKvSeqLenOptional,
                    const aclIntArray *actualSelKvSeqLenOptional,
                    const aclTensor *topKMaskOptional, int64_t numHeads,
                    int64_t numKeyValueHeads, int64_t selectBlockSize,
                    int64_t selectBlockCount, int64_t compressBlockSize,
                    int64_t compressBlockStride, double scaleValue,
                    char *layoutOptional, int64_t pageBlockSize,
                    int64_t sparseMode, const aclTensor *output,
                    const aclTensor *topKOutput) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    expectPresent({layoutOptional}, ACLNN_ERR_PARAM_NULLPTR);
    Operands operands(plan, plan.read(query, kHalves),
                      splitHeads(plan.read(key), numKeyValueHeads),
                      splitHeads(plan.read(value), numKeyValueHeads), numHeads,
                      scaleValue);
    Sizes windows = plan.read(actualCmpKvSeqLenOptional);
    View table = readPageTable(plan, blockTableOptional, operands.k,
                               pageBlockSize, windows);
    std::vector<Sequence> sequences =
        cutQueries(operands, isPadded(layoutOptional, query),
                   actualQSeqLenOptional ? plan.read(actualQSeqLenOptional)
                                         : Sizes(windows.size(), 1),
                   windows);
    BlockChoice rule(compressBlockSize, compressBlockStride, selectBlockSize,
                     selectBlockCount, 128);
    expectValid(query->view.sizes[0] <= 10000, "there are over 10000 queries");
    expectTiling(128 % operands.groupSize == 0 && operands.headSize <= 192 &&
                     operands.valueSize <= 128 &&
                     isMultipleOf16(pageBlockSize, 128),
                 "the group, a head size or the page size is out of range");
    expectValid(operands.k.count() < int64_t{1} << 32,
                "the offsets overflow 32 bits");

    // Only the tokens of whole windows count towards the blocks.
    auto countCovered = [=](int64_t keys) {
      return (keys - 1) * compressBlockStride + compressBlockSize;
    };
    bool hasSeveralQueries = false;
    for (const Sequence &sequence : sequences) {
      expectTiling(sequence.keys >= 1 && sequence.keys <= 8192,
                   "a sequence does not have 1 to 8192 keys");
      int64_t blocks = ceilDiv(countCovered(sequence.keys), selectBlockSize);
      expectTiling(blocks >= rule.count && blocks <= 4096,
                   "a sequence has too few blocks, or over 4096");
      hasSeveralQueries |= sequence.queries > 1;
    }
    // The kernel never reads the mask, but is not causal without one.
    bool isCausal = attentionMaskOptional;
    Sizes tokens;
    if (isCausal || (hasSeveralQueries && actualSelKvSeqLenOptional)) {
      tokens = plan.read(actualSelKvSeqLenOptional);
      expectTiling(tokens.size() == windows.size(), "a length is missing");
    }
    for (size_t i = 0; hasSeveralQueries && i < tokens.size(); ++i)
      expectTiling(tokens[i] >= countCovered(windows[i]) &&
                       tokens[i] < countCovered(windows[i] + 1),
                   "the tokens do not match the windows");

    View out = operands.writeRows(plan, output);
    View topk = plan.write(topKOutput, typeSet(ACL_INT32));
    expectValid(topk.sizes ==
                    operands.getResultShape({operands.keyHeads, rule.count}),
                "the indices do not match the queries");
    plan.workspaceSize += kSystemWorkspace;

    plan.kernel = [=] {
      ForwardPass pass(operands, {Ties::ToEven});
      PageTable pages(table, operands.k);
      Sizes choice;
      for (size_t b = 0; b < sequences.size(); ++b) {
        const Sequence &sequence = sequences[b];
        int64_t covered = countCovered(sequence.keys);
        int64_t blocks = ceilDiv(covered, selectBlockSize);
        auto isForced = [&](int64_t j) { return j == 0 || j >= blocks - 2; };
        Keys keys;
        for (int64_t row = 0; row < sequence.keys; ++row)
          keys.push_back({pages.locate(b, row), false});
        choice.resize(sequence.firstQuery * operands.keyHeads * rule.count, -1);
        for (int64_t t = 0; t < sequence.queries; ++t) {
          keys.back().isMasked = isCausal && tokens[b] >= covered &&
                                 tokens[b] - sequence.queries + t + 1 < covered;
          for (int64_t group = 0; group < operands.keyHeads; ++group)
            rule.choose(pass.attend(sequence.firstQuery + t, group, keys),
                        blocks, isForced, choice);
        }
      }
      pass.store(out);
      topk.store(choice);
    };
  });
}

/// The tokens before `end` of a list of blocks of a sequence of `length`.
static Sizes getListedTokens(const int64_t *blocks, int64_t count, int64_t size,
                             int64_t length, int64_t end) {
  Sizes tokens;
  std::set<int64_t> listed;
  for (const int64_t *block = blocks; block != blocks + count; ++block) {
    if (*block == -1)
      continue;
    expectData(blocks[0] != -1,
               "the kernel hangs on a list that starts with -1");
    expectData(*block >= 0 && *block * size < length &&
                   listed.insert(*block).second,
               "a block is outside its sequence, or is listed twice");
    for (int64_t i = *block * size; i < std::min((*block + 1) * size, end); ++i)
      tokens.push_back(i);
  }
  return tokens;
}

NSA_DEFINE_OPERATOR(aclnnNsaSelectedAttentionInfer, const aclTensor *query,
                    const aclTensor *key, const aclTensor *value,
                    const aclTensor *topkIndices,
                    const aclTensor *attenMaskOptional,
                    const aclTensor *blockTableOptional,
                    const aclIntArray *actualQSeqLenOptional,
                    const aclIntArray *actualKvSeqLenOptional,
                    char *layoutOptional, int64_t numHeads,
                    int64_t numKeyValueHeads, int64_t selectBlockSize,
                    int64_t selectBlockCount, int64_t pageBlockSize,
                    double scaleValue, int64_t sparseMode, aclTensor *output) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    expectPresent({query, key, value, topkIndices, blockTableOptional,
                   actualQSeqLenOptional, actualKvSeqLenOptional,
                   layoutOptional, output},
                  ACLNN_ERR_INNER_NULLPTR);
    View queries = plan.read(query, kHalves);
    bool isBSND = isPadded(layoutOptional, query);
    auto readPool = [&](const aclTensor *tensor) {
      View pool = plan.read(tensor);
      expectValid(pool.rank() == queries.rank(), "a pool's rank is wrong");
      return isBSND ? pool : splitHeads(pool, numKeyValueHeads);
    };
    Operands operands(plan, queries, readPool(key), readPool(value), numHeads,
                      scaleValue);
    expectValid(operands.headSize == 192 && operands.valueSize == 128,
                "the head sizes are not 192 and 128");
    Sizes lengths = plan.read(actualKvSeqLenOptional);
    expectValid(lengths.size() <= 3072, "there are over 3072 sequences");
    expectTiling(operands.keyHeads == numKeyValueHeads &&
                     operands.keyHeads <= 256 && operands.groupSize <= 16,
                 "the numbers of heads are out of range");
    expectTiling((pageBlockSize == 64 || pageBlockSize == 128) &&
                     isMultipleOf16(selectBlockSize, 128),
                 "the page size or the block size is out of range");
    View table = readPageTable(plan, blockTableOptional, operands.k,
                               pageBlockSize, lengths);
    std::vector<Sequence> sequences =
        cutQueries(operands, isBSND, plan.read(actualQSeqLenOptional), lengths);
    for (const Sequence &sequence : sequences)
      expectTiling(sequence.keys >= sequence.queries &&
                       sequence.keys <= table.sizes[1] * pageBlockSize,
                   "a length is below its queries, or past the page table");
    View indices = plan.read(topkIndices, typeSet(ACL_INT32));
    expectTiling(
        selectBlockCount > 0 &&
            indices.sizes ==
                operands.getResultShape({operands.keyHeads, selectBlockCount}),
        "the indices do not match the queries");
    View out = operands.writeRows(plan, output);
    plan.workspaceSize += kSystemWorkspace;

    plan.kernel = [=] {
      ForwardPass pass(operands, {Ties::AwayFromZero, /*dividesLast=*/true});
      PageTable pages(table, operands.k);
      Sizes lists = indices.load<int64_t>();
      for (size_t b = 0; b < sequences.size(); ++b) {
        auto [first, count, firstKey, length] = sequences[b];
        for (int64_t t = 0; t < count; ++t) {
          // The kernel reads the list of key head 0 for every key head.
          const int64_t *list =
              &lists[(first + t) * operands.keyHeads * selectBlockCount];
          Keys keys;
          for (int64_t token :
               getListedTokens(list, selectBlockCount, selectBlockSize, length,
                               length - count + t + 1))
            keys.push_back({pages.locate(b, token), false});
          expectData(!keys.empty() || operands.tokens ==
                                          static_cast<int64_t>(lengths.size()),
                     "a query without keys needs one query in each sequence");
          for (int64_t group = 0; group < operands.keyHeads; ++group)
            pass.attend(first + t, group, keys);
        }
      }
      pass.store(out);
    };
  });
}
