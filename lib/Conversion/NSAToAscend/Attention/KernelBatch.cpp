//===- KernelBatch.cpp - Sequences as training kernels take them ----------===//

#include "Conversion/NSAToAscend/Attention/KernelBatch.h"

using namespace mlir;
using namespace mlir::nsa;

/// The kernels store each statistic this many times.
static constexpr int64_t kStatisticCopies = 8;

/// Above any score, so that its probabilities are 0, and far from overflow.
static constexpr double kUnreachableMax = 1e30;

KernelBatch::KernelBatch(const AttentionProblem &problem,
                         const KernelLayout &layout)
    : problem(problem), host(problem.host) {
  Value queryRows, opKeyRows, keyRows;
  for (Value *array : {&queryEnds, &keyEnds, &positions, &slabStarts,
                       &slabWidths, &queryRows, &opKeyRows, &keyRows})
    *array = host.createArray();
  auto appendRange = [&](Value array, const Size &first, const Size &count) {
    host.b.repeat(0, count, [&](const Size &offset) {
      host.append(array, host.add(first, offset));
    });
  };
  bool hasQueryList = problem.op.queries;
  bool padsQueries = hasQueryList && layout.countsFromFirstToken;

  enum { kQueries, kQueryEnd, kKeys, kKeyEnd, kMostQueries, kMostKeys, kCount };
  auto addSequence = [&](const AttentionSequence &sequence, Shape state) {
    const Size &skipped = sequence.firstPosition;
    Size width = padsQueries ? problem.countTokens(sequence) : sequence.queries;
    appendRange(positions, padsQueries ? 0 : skipped, width);
    appendRange(queryRows, host.add(state[kQueryEnd], skipped),
                sequence.queries);
    addSlab(state[kQueryEnd], width);

    Size first =
        hasQueryList ? problem.op.keys.getVisibleRows(host, skipped).first : 0;
    Size rows = host.sub(sequence.keys, first);
    host.b.repeat(first, sequence.keys, [&](const Size &row) {
      host.append(opKeyRows, problem.locateRow(sequence, row));
    });
    appendRange(keyRows, host.add(state[kKeyEnd], layout.leadingKeys), rows);
    Size paddedRows = layout.countKeys ? layout.countKeys(sequence) : rows;

    state = {host.add(state[kQueries], sequence.queries),
             host.add(state[kQueryEnd], width),
             host.add(state[kKeys], rows),
             host.add(state[kKeyEnd], paddedRows),
             host.max(state[kMostQueries], width),
             host.max(state[kMostKeys], paddedRows),
             host.add(state[kCount], 1)};
    host.append(keyEnds, state[kKeyEnd]);
    return state;
  };
  Shape totals = problem.forEachSequence(Shape(kCount + 1, 0), addSequence);

  auto uploadIf = [&](bool isNeeded, Value array, const Size &count) {
    return isNeeded ? DeviceView::ofArray(host, array, count) : DeviceView();
  };
  queries = {{},
             uploadIf(padsQueries, queryRows, totals[kQueries]),
             totals[kQueries],
             totals[kQueryEnd]};
  keys = {uploadIf(hasQueryList, opKeyRows, totals[kKeys]),
          uploadIf(bool(layout.countKeys), keyRows, totals[kKeys]),
          totals[kKeys], totals[kKeyEnd]};
  sequences = totals[kCount];
  mostQueries = totals[kMostQueries];
  mostKeys = totals[kMostKeys];
}

void KernelBatch::addSlab(const Size &first, const Size &width) const {
  Size start = host.mul(first, problem.heads);
  host.b.repeat(0, width, [&](const Size &query) {
    host.append(slabStarts, host.add(start, query));
    host.append(slabWidths, width);
  });
  host.append(queryEnds, host.add(first, width));
}

KernelBatch KernelBatch::cutIntoBlocks(int64_t size) const {
  KernelBatch cut = *this;
  for (Value *array :
       {&cut.queryEnds, &cut.keyEnds, &cut.slabStarts, &cut.slabWidths})
    *array = host.createArray();
  auto cutSequence = [&](const AttentionSequence &sequence, Shape row) {
    Size tokens = problem.countTokens(sequence);
    auto addBlock = [&](const Size &token) {
      cut.addSlab(host.add(row[0], token),
                  host.min(host.sub(tokens, token), size));
    };
    host.b.repeat(0, tokens, addBlock, size);
    return Shape{host.add(row[0], tokens)};
  };
  problem.forEachSequence({0}, cutSequence);
  cut.sequences = host.div(keys.total, size);
  host.b.repeat(0, cut.sequences, [&](const Size &block) {
    host.append(cut.keyEnds, host.mul(host.add(block, 1), size));
  });
  cut.mostQueries = host.min(mostQueries, size);
  cut.mostKeys = size;
  return cut;
}

DeviceView
KernelBatch::mapPositions(function_ref<Size(const Size &)> entry) const {
  Value entries = host.mapArray(positions, queries.total, entry);
  return DeviceView::ofArray(host, entries, queries.total).permute({0, -1, -1});
}

DeviceView KernelBatch::allocateStatistic() const {
  return DeviceView::allocate(host, host.b.getF32Type(),
                              {queries.total, problem.heads, kStatisticCopies});
}

DeviceView KernelBatch::locateInSlabs() const {
  auto column = [&](Value array) {
    return DeviceView::ofArray(host, array, queries.total).unsqueeze(1);
  };
  DeviceView head = DeviceView::iota(host, problem.heads);
  DeviceView distances = column(slabWidths) * head;
  return distances + column(slabStarts);
}

DeviceView KernelBatch::getLogSum(const DeviceView &max, const DeviceView &sum,
                                  bool isSlabs) const {
  DeviceView lse = max.at(2, 0) + applyOperator("Log", sum.at(2, 0));
  if (!isSlabs)
    return lse;
  DeviceView places = locateInSlabs();
  return gatherRows(lse.mergeLeading(), places);
}

std::pair<DeviceView, DeviceView>
KernelBatch::getStatistics(DeviceView lse, const DeviceView &hasKeys,
                           bool isSlabs) const {
  if (hasKeys)
    lse = where(hasKeys, lse, lse.getScalar(kUnreachableMax));
  Shape shape = {queries.total, problem.heads};
  if (isSlabs) {
    Size count = host.product(shape);
    DeviceView slabs = DeviceView::allocate(host, lse.getElementType(), count);
    DeviceView places = locateInSlabs().reshape(count);
    scatterRows(lse.reshape(count), places, slabs);
    lse = slabs;
  }
  DeviceView max = allocateStatistic(), sum = allocateStatistic();
  max.assign(lse.reshape(shape).unsqueeze(2));
  sum.fill(1);
  return {max, sum};
}

KernelGradient::KernelGradient(const AttentionProblem &problem,
                               const KernelBatch &batch,
                               ArrayRef<DeviceResult> opResults)
    : batch(batch) {
  HostCodeBuilder &host = problem.host;
  auto packRows = [&](Value operand) {
    return batch.queries.pack({host, host.getDeviceOperand(operand)});
  };
  dy = packRows(problem.op.dy);
  q = batch.queries.pack(problem.q);
  k = batch.keys.pack(problem.k);
  v = batch.keys.pack(problem.v);
  out = packRows(problem.op.out);
  lse = packRows(problem.op.lse);
  for (auto [index, result] : llvm::enumerate(opResults)) {
    results.emplace_back(host, result);
    gradients.push_back(
        (index == 0 ? batch.queries : batch.keys).allocateFor(results.back()));
  }
}

void KernelGradient::unpack() const {
  for (auto [index, gradient, result] : llvm::enumerate(gradients, results))
    (index == 0 ? batch.queries : batch.keys)
        .unpack(gradient, result, 0, /*isInPlace=*/true);
}

DeviceView nsa::getCausalMask(HostCodeBuilder &host) {
  return {host, host.create<ascend::CausalMaskOp>(host.getStream())};
}
