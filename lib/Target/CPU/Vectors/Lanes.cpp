//===- Lanes.cpp - A loop's iterations as vector lanes --------------------===//

#include "Target/CPU/Vectors/Lanes.h"

#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"

using namespace mlir;
using namespace mlir::nsa;

std::optional<Lanes> Lanes::analyze(ArrayRef<Operation *> ops, Value index,
                                    const VectorTarget &target,
                                    Operation **obstacle) {
  Lanes lanes;
  lanes.ops.assign(ops);
  lanes.index = index;
  lanes.target = target;
  lanes.kinds[index] = Kind::Consecutive;
  for (Operation *op : ops) {
    if (succeeded(lanes.visit(op)))
      continue;
    if (obstacle)
      *obstacle = lanes.lastVisited;
    return std::nullopt;
  }
  if (lanes.accesses.empty())
    return std::nullopt;
  return lanes;
}

bool Lanes::isUniform(Operation *op) const {
  return op->getNumRegions() == 0 &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return getKind(operand) == Kind::Uniform;
         });
}

LogicalResult Lanes::markVarying(ValueRange values) {
  for (Value value : values) {
    Type type = value.getType();
    if (!type.isIntOrIndexOrFloat())
      return failure();
    if (!type.isIndex())
      widestBits = std::max(widestBits, type.getIntOrFloatBitWidth());
    kinds[value] = Kind::Varying;
  }
  // No vector instruction has wider lanes.
  return success(widestBits <= 64);
}

/// The kind of an index that `op` derives without losing its regularity.
std::optional<Lanes::Kind> Lanes::getIndexKind(Operation *op) const {
  auto takes = [&](ArrayRef<Kind> expected) {
    return llvm::equal(
        op->getOperands(), expected,
        [&](Value operand, Kind kind) { return getKind(operand) == kind; });
  };
  if ((isa<arith::AddIOp, arith::SubIOp>(op) &&
       takes({Kind::Consecutive, Kind::Uniform})) ||
      (isa<arith::AddIOp>(op) && takes({Kind::Uniform, Kind::Consecutive})))
    return Kind::Consecutive;
  if (isa<arith::SelectOp>(op) &&
      takes({Kind::Uniform, Kind::Consecutive, Kind::Uniform}))
    return Kind::Switched;
  return std::nullopt;
}

LogicalResult Lanes::visitAccess(Access access) {
  auto isUniform = [&](Value value) { return getKind(value) == Kind::Uniform; };
  OperandRange indices = access.getIndices();
  Type element = access.getType().getElementType();
  if (indices.empty() || !isUniform(access.getBuffer()) ||
      !llvm::all_of(indices.drop_back(), isUniform) ||
      !access.getType().isLastDimUnitStride() || !element.isIntOrIndexOrFloat())
    return failure();
  // Vectors of other widths are packed more tightly than arrays.
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  if (!llvm::is_contained({1U, 8U, 16U, 32U, 64U}, bits))
    return failure();
  Kind kind = getKind(indices.back());
  if (kind != Kind::Consecutive && (kind != Kind::Switched || access.isStore()))
    return failure();
  accesses.push_back(access);
  widestBits = std::max(widestBits, bits);
  return markVarying(access.getOp()->getResults());
}

LogicalResult Lanes::visitLoop(scf::ForOp loop) {
  for (Value bound :
       {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()})
    if (getKind(bound) != Kind::Uniform)
      return failure();
  hasLoop = true;
  if (failed(markVarying(loop.getRegionIterArgs())))
    return failure();
  for (Operation &op : loop.getBody()->without_terminator())
    if (failed(visit(&op)))
      return failure();
  usesLaneNumber |=
      llvm::any_of(loop.getResultTypes(), llvm::IsaPred<IndexType>);
  return markVarying(loop.getResults());
}

LogicalResult Lanes::visit(Operation *op) {
  lastVisited = op;
  if (isUniform(op))
    return success(isMemoryEffectFree(op) || isa<memref::LoadOp>(op));
  if (std::optional<Access> access = Access::of(op))
    return visitAccess(*access);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visitLoop(loop);
  if (std::optional<Kind> kind = getIndexKind(op)) {
    kinds[op->getResult(0)] = *kind;
    return success();
  }
  if (!op->hasTrait<OpTrait::Vectorizable>() || op->getNumRegions() != 0 ||
      !isMemoryEffectFree(op))
    return failure();
  for (Value operand : op->getOperands())
    usesLaneNumber |= getKind(operand) == Kind::Consecutive ||
                      getKind(operand) == Kind::Switched;
  return markVarying(op->getResults());
}

bool Lanes::writesOnlyUnreadBuffers(AliasAnalysis &aliases) const {
  auto isWritten = [&](memref::LoadOp load) {
    for (Access access : accesses)
      if (access.isStore() &&
          !aliases.alias(access.getBuffer(), load.getMemRef()).isNo())
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return llvm::none_of(
      ops, [&](Operation *op) { return op->walk(isWritten).wasInterrupted(); });
}

bool Lanes::readsStream(memref::LoadOp load) const {
  auto buffer = cast<MemrefValue>(load.getMemRef());
  if (memref::skipViewLikeOps(buffer).getDefiningOp<memref::AllocaOp>())
    return false;
  return llvm::any_of(accesses, [&](Access access) {
    if (!access.isStore())
      return false;
    // A tile may read a slice of its own, and write into the whole.
    auto shift = access.getIndices().back().getDefiningOp<arith::AddIOp>();
    return llvm::equal(access.getIndices(), load.getIndices()) ||
           (shift &&
            llvm::equal(ValueRange(shift.getLhs()), load.getIndices()));
  });
}

bool Lanes::isMask(Operation *op) const {
  auto select = dyn_cast<arith::SelectOp>(op);
  return select && getKind(select.getCondition()) == Kind::Uniform &&
         matchPattern(select.getFalseValue(), m_PosZeroFloat());
}

bool Lanes::onlyExtendsToF32(Value value) const {
  return llvm::all_of(value.getUsers(), [&](Operation *op) {
    if (isMask(op))
      return onlyExtendsToF32(op->getResult(0));
    return isa<arith::ExtFOp>(op) && op->getResult(0).getType().isF32();
  });
}

Value Lanes::getNarrowed(Value value) {
  Value wide;
  if (auto rounding = value.getDefiningOp<arith::TruncFOp>())
    wide = rounding.getRoundingmode() ? Value() : rounding.getIn();
  else if (auto cast = value.getDefiningOp<arith::BitcastOp>())
    if (auto truncation = cast.getIn().getDefiningOp<arith::TruncIOp>())
      wide = truncation.getIn();
  return wide && wide.getType().getIntOrFloatBitWidth() == 32 ? wide : Value();
}

bool Lanes::canPairBFloat16() const {
  return !usesLaneNumber && llvm::all_of(accesses, [&](Access access) {
    if (!access.getType().getElementType().isBF16())
      return false;
    if (!access.isStore())
      return onlyExtendsToF32(access.getOp()->getResult(0));
    return getNarrowed(access.getOp()->getOperand(0)) != nullptr;
  });
}
