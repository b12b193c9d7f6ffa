//===- Compress.cpp - The stand-in's NsaCompress and its gradient ---------===//

#include "Target/Ascend/StandIn/Attention/Operands.h"
#include "aclnnop/aclnn_nsa_compress.h"
#include "aclnnop/aclnn_nsa_compress_grad.h"

#include <algorithm>

using namespace nsa_stand_in;

namespace {
/// What both calls take, checked.
struct Windows {
  /// `tilingError` is the status with which the call reports its tiling's
  /// faults.
  Windows(const Plan &plan, View input, View weight, const View &output,
          const Sizes &ends, int64_t block, int64_t stride, int tilingError);

  /// Calls `visit(x, w, y)` for each term of each window, with the positions of
  /// its factors and of its sum.
  template <typename Visit>
  void forEachTerm(Visit visit) const {
    int64_t width = heads * headSize, row = 0;
    for (int64_t start : starts) {
      for (int64_t k = 0; k < block * heads; ++k)
        for (int64_t d = 0; d < headSize; ++d)
          visit(start * width + k * headSize + d, k,
                row + k % heads * headSize + d);
      row += width;
    }
  }

  View x, w;
  int64_t block, heads, headSize;
  /// The first token of each window.
  Sizes starts;
  bool skipsInnerSequence = false;
};
} // namespace

Windows::Windows(const Plan &plan, View input, View weight, const View &output,
                 const Sizes &ends, int64_t block, int64_t stride,
                 int tilingError)
    : x(std::move(input)), w(std::move(weight)), block(block) {
  expectValid(x.type == w.type && x.type == output.type,
              "the data types differ");
  expectValid(x.rank() == 3 && x.sizes[1] > 0 && x.sizes[2] > 0,
              "the input is not [T, N, D] with N and D above 0");
  heads = x.sizes[1];
  headSize = x.sizes[2];
  expectValid(w.sizes == Sizes{block, heads}, "the weight is not [block, N]");
  expectValid(!ends.empty(), "there are no sequence lengths");
  expectAttentionChip(plan);
  expect(x.type == ACL_FLOAT16 || x.type == ACL_BF16, tilingError,
         "the data type is neither f16 nor bf16");
  expect(stride > 0 && stride % 16 == 0 && block % 16 == 0 && block >= stride,
         tilingError,
         "the block size and the stride are not multiples of 16, or the stride "
         "is the larger");
  expect(x.count() > 0, tilingError, "the input is empty");

  // CANN checks none of the following, and would misbehave.
  int64_t begin = 0;
  bool isAfterGap = false;
  for (int64_t end : ends) {
    expectValid(end >= begin && end <= x.sizes[0],
                "the end offsets fall, or exceed T");
    bool hasWindow = end - begin >= block;
    skipsInnerSequence |= hasWindow && isAfterGap;
    isAfterGap |= !hasWindow && !starts.empty();
    for (int64_t start = begin; end - start >= block; start += stride)
      starts.push_back(start);
    begin = end;
  }
  expectValid(begin == x.sizes[0], "the last end offset is not T");
  expectValid(!starts.empty(), "no sequence has a window");
  expectValid(output.sizes ==
                  Sizes{static_cast<int64_t>(starts.size()), heads, headSize},
              "the compressed tensor is not [windows, N, D]");
  expectValid(x.count() < int64_t{1} << 32, "the offsets overflow 32 bits");
}

/// The windows whose sums the forward kernel keeps at once.
static int64_t countPartialSums(int64_t block, int64_t stride) {
  return 2 * (block + stride - 1) / stride - 1;
}

/// Whether one core's share of the heads fits its unified buffer.
static bool fitsBuffer(const Chip &chip, const Windows &windows,
                       int64_t stride) {
  int64_t block = windows.block;
  int64_t heads = (windows.heads + chip.vectorCores - 1) / chip.vectorCores;
  int64_t paddedWeights = (heads + 15) / 16 * 16 * block * (2 + 4 + 32);
  int64_t rows =
      windows.headSize * (4 * countPartialSums(block, stride) + 2 + 10);
  return paddedWeights + heads * (32 * block + rows) <= chip.bufferBytes;
}

NSA_DEFINE_OPERATOR(aclnnNsaCompress, const aclTensor *input,
                    const aclTensor *weight,
                    const aclIntArray *actSeqLenOptional, char *layoutOptional,
                    int64_t compressBlockSize, int64_t compressStride,
                    int64_t actSeqLenType, aclTensor *output) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View x = plan.read(input), w = plan.read(weight), y = plan.write(output);
    expectTND(layoutOptional);
    expectValid(actSeqLenType == 0, "the lengths are not end offsets");
    expectValid(actSeqLenOptional, "there are no sequence lengths");
    Windows windows(plan, x, w, y, plan.read(actSeqLenOptional),
                    compressBlockSize, compressStride, ACLNN_ERR_INNER_NULLPTR);
    expect(fitsBuffer(plan.chip, windows, compressStride),
           ACLNN_ERR_INNER_NULLPTR,
           "the working set exceeds the unified buffer");
    expectValid(windows.headSize % 16 == 0,
                "the kernel would truncate a head to a multiple of 16");
    expectValid(countPartialSums(compressBlockSize, compressStride) <= 20,
                "the kernel has room for only 20 partial sums");

    plan.workspaceSize += kSystemWorkspace;
    plan.kernel = [windows, y] {
      auto x = windows.x.load<float>(), w = windows.w.load<float>();
      std::vector<double> sums(y.count());
      windows.forEachTerm([&](int64_t i, int64_t k, int64_t sum) {
        sums[sum] += double{x[i]} * w[k];
      });
      y.store(sums);
    };
  });
}

/// The heads, over all tokens, that the gradient's kernel reduces at once.
static int64_t countReducedHeads(const Chip &chip, const Windows &windows) {
  int64_t room =
      (chip.bufferBytes - (24 << 10)) / windows.headSize / 12 / 16 * 16;
  int64_t heads = windows.heads;
  return room >= heads ? std::min(room / heads, windows.block) * heads
                       : heads / ceilDiv(heads, room);
}

static void computeGradients(const Windows &windows, const View &outputGrad,
                             const View &inputGrad, const View &weightGrad) {
  auto x = windows.x.load<float>(), w = windows.w.load<float>();
  auto dy = outputGrad.load<double>();
  std::vector<double> dx(x.size()), dw(w.size());
  windows.forEachTerm([&](int64_t i, int64_t k, int64_t sum) {
    dx[i] += dy[sum] * w[k];
    dw[k] += dy[sum] * x[i];
  });
  inputGrad.store(dx);
  weightGrad.store(dw);
}

NSA_DEFINE_OPERATOR(aclnnNsaCompressGrad, const aclTensor *outputGrad,
                    const aclTensor *input, const aclTensor *weight,
                    const aclIntArray *actSeqLenOptional,
                    int64_t compressBlockSize, int64_t compressStride,
                    int64_t actSeqLenType, char *layoutOptional,
                    const aclTensor *inputGradOut,
                    const aclTensor *weightGradOut) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View dy = plan.read(outputGrad), x = plan.read(input),
         w = plan.read(weight);
    View dx = plan.write(inputGradOut), dw = plan.write(weightGradOut);
    expectTND(layoutOptional ? layoutOptional : "TND");
    expectValid(actSeqLenType == 0, "the stand-in takes only end offsets");
    expect(actSeqLenOptional, ACLNN_ERR_INNER_TILING_ERROR,
           "there are no sequence lengths");
    Windows windows(plan, x, w, dy, plan.read(actSeqLenOptional),
                    compressBlockSize, compressStride,
                    ACLNN_ERR_INNER_TILING_ERROR);
    expect(windows.headSize % 16 == 0, ACLNN_ERR_INNER_TILING_ERROR,
           "the head size is not a multiple of 16");
    expectValid(dx.sizes == x.sizes && dx.type == x.type &&
                    dw.sizes == w.sizes && dw.type == w.type,
                "a gradient's shape or type is not that of its operand");
    // A reduction takes up to 64 sums of 8 elements, and repeats 255 times.
    expectValid(windows.headSize <= 512, "the head size is above 512");
    expectValid(countReducedHeads(plan.chip, windows) <= 255,
                "the kernel would reduce over 255 heads at once");
    expectValid(!windows.skipsInnerSequence,
                "a sequence without a window lies between two that have one, "
                "after which the kernel may use the wrong rows");

    plan.workspaceSize += kSystemWorkspace + (1 << 20) +
                          4 * (w.count() * plan.chip.vectorCores + x.count());
    plan.kernel = [=] { computeGradients(windows, dy, dx, dw); };
  });
}
