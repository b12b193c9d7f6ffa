//===- Lanes.cpp - A loop's iterations as vector lanes --------------------===//

#include "CPU/Vectors/Lanes.h"

#include "CPU/Vectors/BFloat16Pairs.h"
#include "CPU/Vectors/Prefetch.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

//===----------------------------------------------------------------------===//
// Analysis
//===----------------------------------------------------------------------===//

std::optional<Lanes> Lanes::analyze(ArrayRef<Operation *> ops, Value index) {
  Lanes lanes;
  lanes.ops.assign(ops);
  lanes.index = index;
  lanes.kinds[index] = Kind::Consecutive;
  for (Operation *op : ops)
    if (failed(lanes.visit(op)))
      return std::nullopt;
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
  return success();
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

bool Lanes::canPairBFloat16() const {
  auto extendsToF32 = [](Operation *op) {
    return isa<arith::ExtFOp>(op) && op->getResult(0).getType().isF32();
  };
  return !usesLaneNumber && llvm::all_of(accesses, [&](Access access) {
    if (!access.getType().getElementType().isBF16())
      return false;
    if (!access.isStore())
      return llvm::all_of(access.getOp()->getUsers(), extendsToF32);
    auto rounding =
        access.getOp()->getOperand(0).getDefiningOp<arith::TruncFOp>();
    return rounding && rounding.getIn().getType().isF32() &&
           !rounding.getRoundingmode();
  });
}

//===----------------------------------------------------------------------===//
// Widening
//===----------------------------------------------------------------------===//

namespace mlir::nsa {
/// Builds one vector version of the analysed ops.
class Widener {
public:
  Widener(const Lanes &lanes, IndexBuilder &b, Value first, int64_t width,
          llvm::MaybeAlign streamAlignment)
      : lanes(lanes), b(b), width(width), streamAlignment(streamAlignment),
        pairsBFloat16(width >= 8 && lanes.canPairBFloat16()) {
    scalars.map(lanes.index, first);
  }

  void widen(Operation *op);
  SmallVector<Value> getVectors(ValueRange values) {
    return llvm::map_to_vector(values,
                               [&](Value value) { return getVector(value); });
  }

private:
  using Kind = Lanes::Kind;

  VectorType getVectorType(Type element) const {
    return VectorType::get(width, element);
  }
  Value broadcast(Value scalar) {
    return b.createOrFold<vector::BroadcastOp>(getVectorType(scalar.getType()),
                                               scalar);
  }
  SmallVector<Value> getScalars(ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return scalars.lookupOrDefault(value); });
  }
  Value getVector(Value value);
  void widenLoad(memref::LoadOp load);
  void widenStore(memref::StoreOp store);
  void widenLoop(scf::ForOp loop);
  LogicalResult widenMask(arith::SelectOp select);

  const Lanes &lanes;
  IndexBuilder &b;
  int64_t width;
  llvm::MaybeAlign streamAlignment;
  bool pairsBFloat16;
  /// The first lane of what is not varying, and the vectors of what is.
  IRMapping scalars, vectors;
};
} // namespace mlir::nsa

Value Widener::getVector(Value value) {
  switch (lanes.getKind(value)) {
  case Kind::Uniform:
    return broadcast(scalars.lookupOrDefault(value));
  case Kind::Consecutive: {
    Value steps = arith::ConstantOp::create(
        b, DenseIntElementsAttr::get(getVectorType(value.getType()),
                                     llvm::to_vector(llvm::seq(width))));
    return b.add(broadcast(scalars.lookup(value)), steps);
  }
  case Kind::Switched: {
    SmallVector<Value> operands =
        getVectors(value.getDefiningOp()->getOperands());
    return b.select(operands[0], operands[1], operands[2]);
  }
  case Kind::Varying:
    return vectors.lookup(value);
  }
  llvm_unreachable("unknown kind");
}

void Widener::widenLoad(memref::LoadOp load) {
  Value buffer = scalars.lookupOrDefault(load.getMemRef());
  SmallVector<Value> indices = getScalars(load.getIndices());
  auto loadVector = [&]() -> Value {
    return vector::LoadOp::create(b, getVectorType(load.getType()), buffer,
                                  indices);
  };
  Value last = load.getIndices().back();
  if (lanes.getKind(last) == Kind::Consecutive) {
    prefetchNextWindow(b, load, scalars, width);
    return vectors.map(load.getResult(), loadVector());
  }

  Value isConsecutive = last.getDefiningOp<arith::SelectOp>().getCondition();
  auto either = scf::IfOp::create(
      b, scalars.lookupOrDefault(isConsecutive),
      [&](OpBuilder &, Location) { scf::YieldOp::create(b, loadVector()); },
      [&](OpBuilder &, Location) {
        Value element = memref::LoadOp::create(b, buffer, indices);
        scf::YieldOp::create(b, broadcast(element));
      });
  vectors.map(load.getResult(), either.getResult(0));
}

void Widener::widenStore(memref::StoreOp store) {
  Value value = store.getValueToStore();
  Value vector =
      pairsBFloat16 && lanes.getKind(value) == Kind::Varying
          ? truncatePairs(b, getVector(value.getDefiningOp()->getOperand(0)))
          : getVector(value);
  vector::StoreOp::create(b, vector, scalars.lookupOrDefault(store.getMemRef()),
                          getScalars(store.getIndices()),
                          /*nontemporal=*/streamAlignment.has_value(),
                          streamAlignment);
}

void Widener::widenLoop(scf::ForOp loop) {
  auto buildBody = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scalars.map(loop.getInductionVar(), index);
    vectors.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      widen(&op);
    scf::YieldOp::create(b, getVectors(loop.getYieldedValues()));
  };
  SmallVector<Value> bounds = getScalars(loop->getOperands().take_front(3));
  auto wide = scf::ForOp::create(b, bounds[0], bounds[1], bounds[2],
                                 getVectors(loop.getInitArgs()), buildBody,
                                 loop.getUnsignedCmp());
  vectors.map(loop.getResults(), wide.getResults());
}

/// Zeroes all lanes or none with one AND. From a select, LLVM would build a
/// vector of booleans and widen it again in each iteration.
LogicalResult Widener::widenMask(arith::SelectOp select) {
  if (lanes.getKind(select.getCondition()) != Kind::Uniform ||
      !matchPattern(select.getFalseValue(), m_PosZeroFloat()))
    return failure();
  Type word = b.getIntegerType(select.getType().getIntOrFloatBitWidth());
  Value mask = arith::ExtSIOp::create(
      b, word, scalars.lookupOrDefault(select.getCondition()));
  Value bits = arith::BitcastOp::create(b, getVectorType(word),
                                        getVector(select.getTrueValue()));
  bits = arith::AndIOp::create(b, bits, broadcast(mask));
  vectors.map(select.getResult(),
              arith::BitcastOp::create(b, getVectorType(select.getType()), bits)
                  .getResult());
  return success();
}

void Widener::widen(Operation *op) {
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return widenStore(store);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return widenLoop(loop);
  if (lanes.isUniform(op) || lanes.getKind(op->getResult(0)) != Kind::Varying) {
    b.clone(*op, scalars);
    return;
  }
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return widenLoad(load);
  if (pairsBFloat16 && isa<arith::ExtFOp>(op) &&
      op->getOperand(0).getDefiningOp<memref::LoadOp>())
    return vectors.map(op->getResult(0),
                       extendPairs(b, getVector(op->getOperand(0))));

  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && succeeded(widenMask(select)))
    return;

  SmallVector<Value> operands = getVectors(op->getOperands());
  Operation *wide = b.clone(*op);
  wide->setOperands(operands);
  for (OpResult result : wide->getResults())
    result.setType(getVectorType(result.getType()));
  vectors.map(op->getResults(), wide->getResults());
}

SmallVector<Value> Lanes::widen(IndexBuilder &b, Value first, int64_t width,
                                ValueRange wanted,
                                llvm::MaybeAlign streamAlignment) const {
  Widener widener(*this, b, first, width, streamAlignment);
  for (Operation *op : ops)
    widener.widen(op);
  return widener.getVectors(wanted);
}
