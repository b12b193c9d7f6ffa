//===- Flatten.cpp - Merging loops over contiguous memory -----------------===//

#include "CPU/Access.h"
#include "CPU/IndexBuilder.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUFLATTENPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Merges the last `count` dimensions of a loop, if it can.
class Flattener {
public:
  Flattener(scf::ParallelOp loop, unsigned count)
      : loop(loop), count(count), kept(loop.getNumLoops() - count), b(loop) {}

  /// Whether the loop is merged now, or needs no merging.
  LogicalResult run();

private:
  LogicalResult collectUses(Value index, unsigned merged);
  Value buildCondition();
  Value buildView(Access access, ArrayRef<int> dims, Value extent);
  void buildMergedLoop();

  scf::ParallelOp loop;
  unsigned count, kept;
  IndexBuilder b;
  /// For each access: the dimension of its buffer that each merged loop
  /// indexes.
  llvm::MapVector<Operation *, SmallVector<int>> accesses;
  /// Selects that turn an index into 0 where an operand is broadcast.
  SmallVector<arith::SelectOp> broadcasts;
};
} // namespace

LogicalResult Flattener::collectUses(Value index, unsigned merged) {
  for (OpOperand &use : index.getUses()) {
    auto select = dyn_cast<arith::SelectOp>(use.getOwner());
    if (select && &use == &select.getTrueValueMutable() &&
        loop.isDefinedOutsideOfLoop(select.getCondition())) {
      broadcasts.push_back(select);
      if (failed(collectUses(select, merged)))
        return failure();
      continue;
    }
    std::optional<Access> access = Access::of(use.getOwner());
    if (!access || use.getOperandNumber() <= access->getBufferPosition() ||
        !loop.isDefinedOutsideOfLoop(access->getBuffer()) ||
        !access->getType().isStrided())
      return failure();
    int &dim =
        accesses.try_emplace(access->getOp(), count, -1).first->second[merged];
    if (dim >= 0)
      return failure();
    dim = use.getOperandNumber() - access->getBufferPosition() - 1;
  }
  return success();
}

Value Flattener::buildCondition() {
  Value condition = b.truth(true);
  for (arith::SelectOp select : broadcasts)
    condition = b.both(condition, select.getCondition());
  for (auto &[op, dims] : accesses) {
    SmallVector<OpFoldResult> strides =
        memref::ExtractStridedMetadataOp::create(b, Access::of(op)->getBuffer())
            .getConstifiedMixedStrides();
    Value expected = b.index(1);
    for (unsigned merged = count; merged-- > 0;) {
      Value stride =
          getValueOrCreateConstantIndexOp(b, b.getLoc(), strides[dims[merged]]);
      condition = b.both(condition, b.equal(stride, expected));
      expected = b.mul(expected, loop.getUpperBound()[kept + merged]);
    }
  }
  return condition;
}

/// The buffer with `dims` replaced by one last dimension.
Value Flattener::buildView(Access access, ArrayRef<int> dims, Value extent) {
  auto layout = memref::ExtractStridedMetadataOp::create(b, access.getBuffer());
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [dim, size, stride] :
       llvm::enumerate(layout.getConstifiedMixedSizes(),
                       layout.getConstifiedMixedStrides())) {
    if (llvm::is_contained(dims, static_cast<int>(dim)))
      continue;
    sizes.push_back(size);
    strides.push_back(stride);
  }
  sizes.push_back(getAsOpFoldResult(extent));
  strides.push_back(b.getIndexAttr(1));
  return memref::ReinterpretCastOp::create(
      b, access.getBuffer(), layout.getConstifiedMixedOffset(), sizes, strides);
}

void Flattener::buildMergedLoop() {
  SmallVector<Value> extents(loop.getUpperBound().take_front(kept));
  extents.push_back(b.index(1));
  for (Value extent : loop.getUpperBound().drop_front(kept))
    extents.back() = b.mul(extents.back(), extent);
  scf::ParallelOp flat = createPlainNest(b, extents);
  Value flatIndex = flat.getInductionVars().back();

  // Only the accesses read the merged indices, and they are rewritten below.
  IRMapping mapping;
  for (auto [dim, index] : llvm::enumerate(loop.getInductionVars()))
    mapping.map(index, dim < kept ? flat.getInductionVars()[dim] : flatIndex);
  OpBuilder body = OpBuilder::atBlockBegin(flat.getBody());
  for (Operation &op : loop.getBody()->without_terminator())
    body.clone(op, mapping);

  b.setInsertionPoint(flat);
  for (auto &[op, dims] : accesses) {
    Access access = *Access::of(mapping.lookup(op));
    SmallVector<Value> operands(
        access.getOp()->getOperands().take_front(access.getBufferPosition()));
    operands.push_back(buildView(access, dims, extents.back()));
    for (auto [dim, index] : llvm::enumerate(access.getIndices()))
      if (!llvm::is_contained(dims, static_cast<int>(dim)))
        operands.push_back(index);
    operands.push_back(flatIndex);
    access.getOp()->setOperands(operands);
  }
}

LogicalResult Flattener::run() {
  for (unsigned merged = 0; merged < count; ++merged)
    if (failed(collectUses(loop.getInductionVars()[kept + merged], merged)))
      return failure();
  bool isLastAlready = count == 1;
  for (auto &[op, dims] : accesses) {
    if (llvm::is_contained(dims, -1))
      return failure();
    // A single loop may still run along a dimension that only units follow.
    isLastAlready &= dims.front() == Access::of(op)->getType().getRank() - 1;
  }
  if (isLastAlready)
    return success();

  Value isContiguous = buildCondition();
  // Trailing units are too rare to be worth a second version.
  if (matchPattern(isContiguous, m_Zero()) ||
      (count == 1 && !matchPattern(isContiguous, m_One())))
    return failure();
  b.branch(isContiguous, [&] { buildMergedLoop(); }, [&] { b.clone(*loop); });
  loop.erase();
  return success();
}

namespace {
struct FlattenPass final : nsa::impl::CPUFlattenPassBase<FlattenPass> {
  void runOnOperation() override {
    getOperation()->walk([](scf::ParallelOp loop) {
      if (!isPlainNest(loop))
        return;
      unsigned count = loop.getNumLoops();
      while (count > 0 && failed(Flattener(loop, count).run()))
        --count;
    });
  }
};
} // namespace
