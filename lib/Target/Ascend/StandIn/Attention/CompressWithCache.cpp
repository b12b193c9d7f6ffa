//===- CompressWithCache.cpp - NsaCompressWithCache -----------------------===//

#include "Target/Ascend/StandIn/Attention/Softmax.h"
#include "aclnnop/aclnn_nsa_compress_with_cache.h"

#include <set>

using namespace nsa_stand_in;

NSA_DEFINE_OPERATOR(aclnnNsaCompressWithCache, const aclTensor *input,
                    const aclTensor *weight, const aclTensor *slotMapping,
                    const aclIntArray *actSeqLenOptional,
                    const aclTensor *blockTableOptional, char *layoutOptional,
                    int64_t compressBlockSize, int64_t compressStride,
                    int64_t actSeqLenType, int64_t pageBlockSize,
                    aclTensor *outputCache) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    expectPresent({input, weight, slotMapping, actSeqLenOptional,
                   blockTableOptional, outputCache},
                  ACLNN_ERR_INNER_NULLPTR);
    expectAttentionChip(plan);
    View pool = plan.read(input, kHalves);
    View w = plan.read(weight, typeSet(pool.type));
    View cache = plan.write(outputCache, typeSet(pool.type));
    View slots = plan.read(slotMapping, typeSet(ACL_INT32));
    Sizes lengths = plan.read(actSeqLenOptional);
    expectValid(pool.rank() == 4 && pool.count() > 0 && cache.count() > 0,
                "the input is not a pool, or a tensor is empty");
    View table =
        readPageTable(plan, blockTableOptional, pool, pageBlockSize, lengths);
    int64_t heads = pool.sizes[2], size = pool.sizes[3];
    expectTiling(actSeqLenType == 1 && lengths.size() <= 2048,
                 "the lengths are end offsets, or there are over 2048");
    expectTiling(isMultipleOf16(compressBlockSize, 64) &&
                     isMultipleOf16(compressStride, compressBlockSize) &&
                     isMultipleOf16(size, 256),
                 "the block size, the stride or the head size is out of range, "
                 "or is not a multiple of 16");
    expectTiling(heads <= 50 || (heads <= 64 && heads % 2 == 0),
                 "there are too many heads");
    expectTiling(w.sizes == Sizes{compressBlockSize, heads} &&
                     cache.sizes == Sizes{cache.sizes[0], heads, size},
                 "the weight or the cache does not match the input");

    // CANN checks none of the following, and would misbehave.
    expectValid(pageBlockSize % 8 == 0, "a copy of 8 rows would cross pages");
    expectValid(slots.sizes == Sizes{table.sizes[0]},
                "there is not one slot for each sequence");
    expectValid(cache.isContiguous() && slots.isContiguous(),
                "the cache or the slots are not contiguous");
    expectValid(cache.count() < int64_t{1} << 32,
                "the offsets overflow 32 bits");
    plan.workspaceSize += kSystemWorkspace;

    plan.kernel = [=] {
      PageTable pages(table, pool);
      Rows tokens(pool);
      Sizes targets = slots.load<int64_t>();
      std::vector<float> weights = w.load<float>();
      std::set<int64_t> written;
      for (size_t b = 0; b < lengths.size(); ++b) {
        if (lengths[b] < compressBlockSize ||
            (lengths[b] - compressBlockSize) % compressStride != 0)
          continue;
        expectData(targets[b] >= 0 && targets[b] < cache.sizes[0] &&
                       written.insert(targets[b]).second,
                   "a slot is outside the cache, or is written twice");
        std::vector<float> sums(heads * size);
        for (int64_t i = 0; i < compressBlockSize; ++i) {
          Matrix token = tokens.getGroup(
              pages.locate(b, lengths[b] - compressBlockSize + i), 0, heads);
          for (int64_t j = 0; j < heads * size; ++j)
            sums[j] += token.elements[j] * weights[i * heads + j / size];
        }
        cache.slice(0, targets[b], 1).store(sums);
      }
    };
  });
}
