//===- Widen.cpp - Building a loop's body on vectors ----------------------===//

#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Vectors/BFloat16.h"
#include "Target/CPU/Vectors/Lanes.h"
#include "Target/CPU/Vectors/Prefetch.h"
#include "Target/CPU/Vectors/Stream.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nsa;

namespace mlir::nsa {
/// Builds one vector version of the analysed ops.
class Widener {
public:
  Widener(const Lanes &lanes, CodeBuilder &b, Value first, int64_t width,
          int64_t prefetchWidth, llvm::MaybeAlign streamAlignment)
      : lanes(lanes), b(b), width(width), prefetchWidth(prefetchWidth),
        streamAlignment(streamAlignment),
        pairsBFloat16(width * 16 >= lanes.target.registerBits &&
                      lanes.canPairBFloat16()) {
    scalars.map(lanes.index, first);
  }

  /// Builds `op` for each of `wideners`, which share any loop.
  static void widenTogether(MutableArrayRef<Widener> wideners, Operation *op);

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
  void widen(Operation *op);
  /// Whether `value` is loaded, and at most masked since.
  bool isInMemoryOrder(Value value) const;
  void widenLoad(memref::LoadOp load);
  Value getStoredVector(Value value);
  void widenStore(memref::StoreOp store);
  static void widenLoop(MutableArrayRef<Widener> wideners, scf::ForOp loop);
  LogicalResult widenMask(arith::SelectOp select);

  const Lanes &lanes;
  CodeBuilder &b;
  int64_t width;
  /// The lanes of all pieces for the first piece, and 0 for the others.
  int64_t prefetchWidth;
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
    auto order = llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) {
      return pairsBFloat16 ? 2 * lane % width + 2 * lane / width : lane;
    });
    Value steps = arith::ConstantOp::create(
        b, DenseIntElementsAttr::get(getVectorType(value.getType()), order));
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
    if (prefetchWidth)
      prefetchNextWindow(b, load, scalars, prefetchWidth);
    if (prefetchWidth && streamAlignment && lanes.readsStream(load))
      prefetchAhead(b, buffer, indices, prefetchWidth);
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

Value Widener::getStoredVector(Value value) {
  if (lanes.getKind(value) != Kind::Varying || !lanes.canPairBFloat16())
    return getVector(value);
  Value narrowed = Lanes::getNarrowed(value), wide = getVector(narrowed);
  if (narrowed.getType().isInteger())
    return pairsBFloat16 ? truncatePairs(b, wide) : getVector(value);
  if (narrowed.getDefiningOp<cpu::MayFlushOp>() &&
      lanes.target.convertsBFloat16 && width * 32 >= lanes.target.registerBits)
    return convertToBFloat16(b, wide);
  return roundToBFloat16(b, wide, pairsBFloat16);
}

void Widener::widenStore(memref::StoreOp store) {
  Value value = store.getValueToStore();
  Value vector = getStoredVector(value);
  Value buffer = scalars.lookupOrDefault(store.getMemRef());
  SmallVector<Value> indices = getScalars(store.getIndices());
  if (!streamAlignment) {
    vector::StoreOp::create(b, vector, buffer, indices);
    return;
  }
  // LLVM would split a wide store too, but write its parts out of order.
  int64_t step =
      std::min(width, Stream::kAlignment / getElementBytes(value.getType()));
  Value first = indices.back();
  for (int64_t lane = 0; lane < width; lane += step) {
    Value part = b.createOrFold<vector::ShuffleOp>(
        vector, vector, llvm::to_vector(llvm::seq(lane, lane + step)));
    indices.back() = b.add(first, b.index(lane));
    vector::StoreOp::create(b, part, buffer, indices, /*nontemporal=*/true,
                            streamAlignment);
  }
}

/// Zeroes all lanes or none with one AND. From a select, LLVM would build a
/// vector of booleans and widen it again in each iteration.
LogicalResult Widener::widenMask(arith::SelectOp select) {
  if (!lanes.isMask(select))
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

bool Widener::isInMemoryOrder(Value value) const {
  Operation *source = value.getDefiningOp();
  if (source && lanes.isMask(source))
    return isInMemoryOrder(cast<arith::SelectOp>(source).getTrueValue());
  return isa_and_present<memref::LoadOp>(source);
}

void Widener::widen(Operation *op) {
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return widenStore(store);

  if (lanes.isUniform(op) || lanes.getKind(op->getResult(0)) != Kind::Varying) {
    b.clone(*op, scalars);
    return;
  }
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return widenLoad(load);
  if (pairsBFloat16 && isa<arith::ExtFOp>(op) &&
      isInMemoryOrder(op->getOperand(0)))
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

void Widener::widenLoop(MutableArrayRef<Widener> wideners, scf::ForOp loop) {
  auto collect = [&](ValueRange values) {
    SmallVector<Value> all;
    for (Widener &widener : wideners)
      llvm::append_range(all, widener.getVectors(values));
    return all;
  };
  auto distribute = [&](ValueRange values, ValueRange all) {
    for (auto [index, widener] : llvm::enumerate(wideners))
      widener.vectors.map(values,
                          all.slice(index * values.size(), values.size()));
  };
  CodeBuilder &b = wideners.front().b;
  auto buildBody = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    for (Widener &widener : wideners)
      widener.scalars.map(loop.getInductionVar(), index);
    distribute(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      widenTogether(wideners, &op);
    scf::YieldOp::create(b, collect(loop.getYieldedValues()));
  };
  SmallVector<Value> bounds =
      wideners.front().getScalars(loop->getOperands().take_front(3));
  auto wide = scf::ForOp::create(b, bounds[0], bounds[1], bounds[2],
                                 collect(loop.getInitArgs()), buildBody,
                                 loop.getUnsignedCmp());
  distribute(loop.getResults(), wide.getResults());
}

void Widener::widenTogether(MutableArrayRef<Widener> wideners, Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return widenLoop(wideners, loop);
  for (Widener &widener : wideners)
    widener.widen(op);
}

SmallVector<Value> Lanes::widen(CodeBuilder &b, ArrayRef<Piece> pieces,
                                ValueRange wanted,
                                llvm::MaybeAlign streamAlignment) const {
  SmallVector<Widener, 2> wideners;
  int64_t allLanes = llvm::sum_of(
      llvm::map_range(pieces, std::mem_fn(&Piece::width)), int64_t{0});
  for (auto [first, width] : pieces)
    wideners.emplace_back(*this, b, first, width, std::exchange(allLanes, 0),
                          streamAlignment);
  for (Operation *op : ops)
    Widener::widenTogether(wideners, op);
  return wideners.front().getVectors(wanted);
}
