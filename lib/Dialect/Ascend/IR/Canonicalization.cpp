//===- Canonicalization.cpp - Folds, and writes that nothing reads --------===//

#include "Dialect/Ascend/IR/AscendOps.h"

using namespace mlir;
using namespace mlir::ascend;

OpFoldResult CastOp::fold(FoldAdaptor) {
  if (getSource().getType() == getType())
    return getSource();
  auto inner = getSource().getDefiningOp<CastOp>();
  if (inner && inner.getSource().getType() == getType())
    return inner.getSource();
  return nullptr;
}

OpFoldResult DimOp::fold(FoldAdaptor adaptor) {
  TensorType contents = getContents(getSource());
  auto index = dyn_cast_if_present<IntegerAttr>(adaptor.getIndex());
  if (!index || !contents.hasRank() || index.getValue().uge(contents.getRank()))
    return nullptr;
  int64_t dim = index.getInt();
  if (!contents.isDynamicDim(dim))
    return IntegerAttr::get(getType(), contents.getDimSize(dim));
  if (auto alloc = getSource().getDefiningOp<AllocOp>())
    return alloc.getSizes()[contents.getDynamicDimIndex(dim)];
  if (auto view = getSource().getDefiningOp<ViewOp>())
    return view.getSizes()[contents.getDynamicDimIndex(dim)];
  return nullptr;
}

OpFoldResult RankOp::fold(FoldAdaptor) {
  TensorType contents = getContents(getSource());
  if (!contents.hasRank())
    return nullptr;
  return IntegerAttr::get(getType(), contents.getRank());
}

/// Erases `op`, which makes a tensor or an array, with all its users, if those
/// do nothing but fill it.
static LogicalResult eraseIfNeverRead(Operation *op,
                                      PatternRewriter &rewriter) {
  llvm::SetVector<Operation *> views, users;
  views.insert(op);
  for (size_t next = 0; next < views.size(); ++next)
    for (Operation *user : views[next]->getUsers())
      (isa<CastOp, StridedViewOp, ViewOp>(user) ? views : users).insert(user);

  for (Operation *user : users) {
    if (!isa<AppendOp, CallOp, CopyOp, InplaceCopyOp, ZeroOp>(user))
      return rewriter.notifyMatchFailure(op, "it is read");
    SmallVector<MemoryEffects::EffectInstance> effects;
    cast<MemoryEffectOpInterface>(user).getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (isa<MemoryEffects::Write>(effect.getEffect()) &&
          !views.contains(effect.getValue().getDefiningOp()))
        return rewriter.notifyMatchFailure(op, "a user writes elsewhere");
  }
  for (Operation *user :
       llvm::concat<Operation *const>(users, llvm::reverse(views)))
    rewriter.eraseOp(user);
  return success();
}

LogicalResult AllocOp::canonicalize(AllocOp op, PatternRewriter &rewriter) {
  return eraseIfNeverRead(op, rewriter);
}

LogicalResult IntArrayOp::canonicalize(IntArrayOp op,
                                       PatternRewriter &rewriter) {
  return eraseIfNeverRead(op, rewriter);
}
