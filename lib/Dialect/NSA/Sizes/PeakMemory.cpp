//===- PeakMemory.cpp - The most bytes that are live at once --------------===//

#include "Dialect/NSA/Sizes/PeakMemory.h"

#include "Support/Elements.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

/// A formula beyond these limits would tell nobody anything.
static constexpr size_t kMaxCandidates = 256, kMaxSummands = 256;

/// Null if the rank or the width of an element is unknown.
Term PeakMemory::countBytes(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return nullptr;
  auto complex = dyn_cast<ComplexType>(type.getElementType());
  Type number = complex ? complex.getElementType() : type.getElementType();
  if (!number.isIntOrIndexOrFloat())
    return nullptr;
  Term bytes = pool.get((complex ? 2 : 1) * getElementBytes(number));
  for (Term size : getTerms(value).getSizes())
    bytes = pool.mul(bytes, facts.simplify(size));
  return bytes;
}

/// Keeps only the sums that no other is seen to reach.
void PeakMemory::offer(Candidates &candidates, Candidate offered) {
  auto isAtMost = [&](Candidate lhs, Candidate rhs) {
    return facts.getRange(pool.sub(rhs.bytes, lhs.bytes)).isAtLeast(0);
  };
  if (llvm::any_of(candidates,
                   [&](Candidate old) { return isAtMost(offered, old); }))
    return;
  llvm::erase_if(candidates,
                 [&](Candidate old) { return isAtMost(old, offered); });
  candidates.push_back(offered);
}

PeakMemory::Candidates PeakMemory::takeInnerPeak(Operation *op) {
  Candidates candidates = {{pool.get(0), op}};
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
      for (Candidate candidate : found->second)
        offer(candidates, candidate);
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
  DenseMap<Value, Value> originals;
  for (Operation &op : block) {
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto *used = lastUsers.find(originals.lookup_or(operand, operand));
            used != lastUsers.end())
          used->second = &op;
      if (renamesOperand(user))
        originals[user->getResult(0)] =
            originals.lookup_or(user->getOperand(0), user->getOperand(0));
    });
    if (!op.hasTrait<OpTrait::ConstantLike>() && !renamesOperand(&op))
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

  Candidates found = {{live, block.getParentOp()}};
  for (Operation &op : block) {
    if (auto inner = innerPeaks.find(&op); inner != innerPeaks.end()) {
      if (inner->second.empty())
        return;
      for (auto [bytes, where] : inner->second)
        offer(found, {pool.add(live, facts.simplify(bytes)), where});
    }
    if (Term bytes = made.lookup(&op))
      offer(found, {live = pool.add(live, bytes), &op});
    if (Term bytes = freed.lookup(&op))
      live = pool.sub(live, bytes);
    if (found.size() > kMaxCandidates || live->monomials.size() > kMaxSummands)
      return;
  }
  // What bounds the data of a branch or a loop is known only inside it.
  if (!isa<FunctionOpInterface>(block.getParentOp()))
    for (Candidate &candidate : found)
      if (Term bound = facts.findBound(candidate.bytes, FactSet::Side::Upper))
        candidate.bytes = bound;
  candidates = std::move(found);
}

PeakMemory::Candidates PeakMemory::takePeak(Operation *function) {
  Candidates peaks;
  for (auto [bytes, op] : takeInnerPeak(function))
    offer(peaks, {facts.simplify(bytes), op});
  if (peaks.size() > 1)
    llvm::erase_if(peaks, [](Candidate peak) { return peak.bytes->is(0); });
  // The prover finds more, but takes too long for each op.
  constexpr size_t kMaxCompared = 6;
  for (size_t own = peaks.size(); own-- > 0 && peaks.size() <= kMaxCompared;)
    if (llvm::any_of(peaks, [&](Candidate other) {
          return other.bytes != peaks[own].bytes &&
                 facts.proves(pool.atMost(peaks[own].bytes, other.bytes));
        }))
      peaks.erase(&peaks[own]);
  return peaks;
}
