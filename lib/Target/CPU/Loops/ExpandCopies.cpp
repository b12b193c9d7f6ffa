//===- ExpandCopies.cpp - Copies as parallel loops ------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Target/CPU/Loops/PlainNest.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUEXPANDCOPIESPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static void expandCopy(memref::CopyOp copy) {
  auto type = dyn_cast<MemRefType>(copy.getSource().getType());
  if (!type || !isa<MemRefType>(copy.getTarget().getType()))
    return;
  CodeBuilder b(copy);
  Values extents;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    extents.push_back(b.createOrFold<memref::DimOp>(copy.getSource(), dim));
  buildPlainNest(b, extents, [&](ValueRange position) {
    Value element = memref::LoadOp::create(b, copy.getSource(), position);
    memref::StoreOp::create(b, element, copy.getTarget(), position);
  });
  copy.erase();
}

namespace {
struct ExpandCopiesPass final
    : nsa::impl::CPUExpandCopiesPassBase<ExpandCopiesPass> {
  void runOnOperation() override { getOperation()->walk(expandCopy); }
};
} // namespace
