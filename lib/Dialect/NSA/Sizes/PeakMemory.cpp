//===- PeakMemory.cpp - The most bytes that are live at once --------------===//

#include "Dialect/NSA/Sizes/PeakMemory.h"

#include "Support/Elements.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// A formula beyond these limits would tell nobody anything.
static constexpr size_t kMaxCandidates = 256, kMaxSummands = 256;

static Value skipCasts(Value value) {
  while (auto cast = value.getDefiningOp<tensor::CastOp>())
    value = cast.getSource();
  return value;
}

/// Null if the rank is unknown.
Term PeakMemory::countBytes(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return nullptr;
  auto complex = dyn_cast<ComplexType>(type.getElementType());
  Term bytes = pool.get(complex ? 2 * getElementBytes(complex.getElementType())
                                : getElementBytes(type.getElementType()));
  for (Term size : getTerms(value).getSizes())
    bytes = pool.mul(bytes, facts.simplify(size));
  return bytes;
}

/// Keeps only the sums that no other is seen to reach.
void PeakMemory::offer(Candidates &candidates, Term sum) {
  auto isAtMost = [&](Term lhs, Term rhs) {
    return facts.getRange(pool.sub(rhs, lhs)).isAtLeast(0);
  };
  if (llvm::is_contained(candidates, sum) ||
      llvm::any_of(candidates, [&](Term old) { return isAtMost(sum, old); }))
    return;
  llvm::erase_if(candidates, [&](Term old) { return isAtMost(old, sum); });
  candidates.push_back(sum);
}

PeakMemory::Candidates PeakMemory::takeInnerPeak(Operation *op) {
  Candidates candidates = {pool.get(0)};
  bool isKnown = true;
  for (Region &region : op->getRegions()) {
    isKnown &= region.empty() || region.hasOneBlock();
    for (Block &block : region) {
      auto found = blockPeaks.find(&block);
      if (found == blockPeaks.end()) {
        isKnown &= !isa<FunctionOpInterface>(op);
        continue;
      }
      isKnown &= !found->second.empty();
      for (Term sum : found->second)
        offer(candidates, sum);
      blockPeaks.erase(found);
    }
  }
  return isKnown ? candidates : Candidates();
}

void PeakMemory::leaveOp(Operation *op) {
  if (const inference::Function *callee = program.getCallee(op))
    innerPeaks[op] = takeInnerPeak(callee->op);
  else if (isa<RegionBranchOpInterface>(op))
    innerPeaks[op] = takeInnerPeak(op);
}

void PeakMemory::leaveBlock(Block &block) {
  // The last op of this block that needs each of its computed tensors.
  llvm::MapVector<Value, Operation *> lastUsers;
  if (isa<LoopLikeOpInterface>(block.getParentOp()))
    for (Value argument : block.getArguments())
      if (isa<TensorType>(argument.getType()))
        lastUsers[argument] = &block.front();
  size_t numCarried = lastUsers.size();
  for (Operation &op : block) {
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto *used = lastUsers.find(skipCasts(operand));
            used != lastUsers.end())
          used->second = &op;
    });
    if (!op.hasTrait<OpTrait::ConstantLike>() && !isa<tensor::CastOp>(op))
      for (Value result : op.getResults())
        if (isa<TensorType>(result.getType()))
          lastUsers[result] = &op;
  }

  Candidates &candidates = blockPeaks[&block] = {};
  DenseMap<Operation *, Term> made, freed;
  auto count = [&](Term &sum, Term bytes) {
    sum = sum ? pool.add(sum, bytes) : bytes;
  };
  Term live = pool.get(0);
  for (auto [place, tensor] : llvm::enumerate(lastUsers)) {
    Term bytes = countBytes(tensor.first);
    if (!bytes)
      return;
    count(place < numCarried ? live : made[tensor.first.getDefiningOp()],
          bytes);
    count(freed[tensor.second], bytes);
  }

  Candidates found = {live};
  for (Operation &op : block) {
    if (auto inner = innerPeaks.find(&op); inner != innerPeaks.end()) {
      if (inner->second.empty())
        return;
      for (Term sum : inner->second)
        offer(found, pool.add(live, facts.simplify(sum)));
    }
    if (Term bytes = made.lookup(&op))
      offer(found, live = pool.add(live, bytes));
    if (Term bytes = freed.lookup(&op))
      live = pool.sub(live, bytes);
    if (found.size() > kMaxCandidates || live->monomials.size() > kMaxSummands)
      return;
  }
  // What bounds the data of a branch or a loop is known only inside it.
  if (!isa<FunctionOpInterface>(block.getParentOp()))
    for (Term &sum : found)
      if (Term bound = facts.findBound(sum, FactSet::Side::Upper))
        sum = bound;
  candidates = std::move(found);
}

PeakMemory::Candidates PeakMemory::takePeak(Operation *function) {
  Candidates peaks;
  for (Term sum : takeInnerPeak(function))
    offer(peaks, facts.simplify(sum));
  if (peaks.size() > 1)
    llvm::erase(peaks, pool.get(0));
  // The prover finds more, but takes too long for each op.
  constexpr size_t kMaxCompared = 6;
  for (size_t own = peaks.size(); own-- > 0 && peaks.size() <= kMaxCompared;)
    if (llvm::any_of(peaks, [&](Term other) {
          return other != peaks[own] &&
                 facts.proves(pool.atMost(peaks[own], other));
        }))
      peaks.erase(&peaks[own]);
  return peaks;
}
