//===- Flatten.cpp - Merging loops over contiguous memory -----------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Target/CPU/Loops/InnerDims.h"
#include "Target/CPU/Loops/PlainNest.h"
#include "Target/CPU/Loops/ShortRows.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUFLATTENPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static void buildMergedLoop(CodeBuilder &b, scf::ParallelOp loop,
                            const InnerDims &dims) {
  SmallVector<Value> extents(dims.getOuterExtents());
  extents.push_back(b.product(dims.getExtents()));
  scf::ParallelOp flat = createPlainNest(b, extents);
  SmallVector<Value> indices = flat.getInductionVars();
  // Only the accesses read the merged indices, and they are rewritten below.
  Value position = indices.back();
  indices.resize(loop.getNumLoops(), position);
  IRMapping mapping;
  mapping.map(loop.getInductionVars(), indices);
  OpBuilder body = OpBuilder::atBlockBegin(flat.getBody());
  for (Operation &op : loop.getBody()->without_terminator())
    body.clone(op, mapping);

  b.setInsertionPoint(flat);
  for (Access access : dims.getAccesses())
    dims.redirect(access, mapping.lookup(access.getOp()),
                  dims.buildView(b, access), position);
}

/// Succeeds if the last `count` dimensions are merged now, or need no merging.
static LogicalResult flatten(scf::ParallelOp loop, unsigned count) {
  std::optional<InnerDims> dims = InnerDims::analyze(loop, count);
  if (!dims)
    return failure();
  // A single loop may still run along a dimension that only units follow.
  SmallVector<Access> accesses = dims->getAccesses();
  if (count == 1 && llvm::all_of(accesses, [&](Access access) {
        return dims->endsWithLastIndex(access);
      }))
    return success();

  CodeBuilder b(loop);
  Value isContiguous = b.truth(true);
  for (Access access : accesses)
    isContiguous = b.both(isContiguous, dims->buildIsContiguous(b, access));
  // Trailing units are too rare to be worth a second version.
  if (matchPattern(isContiguous, m_Zero()) ||
      (count == 1 && !matchPattern(isContiguous, m_One())))
    return failure();
  b.branch(
      isContiguous, [&] { buildMergedLoop(b, loop, *dims); },
      [&] { b.clone(*loop); });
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
      while (count > 0 && failed(flatten(loop, count)))
        --count;
    });
    getOperation()->walk(packShortRows);
  }
};
} // namespace
