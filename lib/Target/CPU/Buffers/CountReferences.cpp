//===- CountReferences.cpp - Freeing each buffer after its last use -------===//
//
// Each buffer that an op makes or a block receives holds one reference, and a
// view borrows that of its source. A call, a loop or a terminator takes over
// the references of its operands: it gets the holder's own at the last use, and
// a new one before. Whatever is not handed on is released after its last use.
//
// Upstream's deallocation instead compares the buffers that are alive with each
// other at the end of each block, which takes quadratic time and frees late.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/IR/CPUOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUCOUNTREFERENCESPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

static bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

/// Whether exactly one region of `op` runs, once.
static bool isBranch(Operation *op) {
  return isa<scf::ExecuteRegionOp, scf::IfOp, scf::IndexSwitchOp>(op) &&
         llvm::none_of(op->getRegions(), std::mem_fn(&Region::empty));
}

static bool isInParallelLoop(Operation *op) {
  return op->getParentOfType<scf::ParallelOp>() ||
         op->getParentOfType<omp::ParallelOp>();
}

/// Whether `op` only picks among buffers that outlive it. Counting those would
/// keep the loop around it from running on several threads.
static bool onlyBorrows(Operation *op) {
  return isInParallelLoop(op) &&
         !op->walk([](Operation *inner) {
              return isa<memref::AllocOp, func::CallOp>(inner)
                         ? WalkResult::interrupt()
                         : WalkResult::advance();
            }).wasInterrupted();
}

namespace {
class ReferenceCounter {
public:
  explicit ReferenceCounter(const SymbolTable &symbols) : symbols(symbols) {}

  /// `inherited` are references that the block takes over from around it.
  void count(Block &block, ArrayRef<Value> inherited);

private:
  /// The value whose reference keeps `buffer` alive.
  Value getOwner(Value buffer);
  /// Whether the op takes over a reference through `operand`.
  bool consumes(OpOperand &operand) const;
  /// The owners of the buffers that `op` reads, or that its regions use.
  SetVector<Value> getBorrowed(Operation *op);
  void countResults(Operation *op, SetVector<Value> &owned);

  const SymbolTable &symbols;
  DenseMap<Value, Value> owners;
};
} // namespace

Value ReferenceCounter::getOwner(Value buffer) {
  Values views;
  while (!owners.contains(buffer)) {
    auto view = buffer.getDefiningOp<ViewLikeOpInterface>();
    if (!view) {
      owners[buffer] = buffer;
      break;
    }
    views.push_back(buffer);
    buffer = view.getViewSource();
  }
  Value owner = owners[buffer];
  for (Value view : views)
    owners[view] = owner;
  return owner;
}

bool ReferenceCounter::consumes(OpOperand &operand) const {
  Operation *op = operand.getOwner();
  if (auto call = dyn_cast<func::CallOp>(op))
    return !symbols.lookup<func::FuncOp>(call.getCallee()).isExternal();
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<RegionBranchOpInterface>(op);
}

SetVector<Value> ReferenceCounter::getBorrowed(Operation *op) {
  SetVector<Value> borrowed;
  op->walk([&](Operation *user) {
    // Sizes lie in the descriptor, which outlives the memory.
    if (isa<memref::DimOp, memref::RankOp>(user))
      return;
    for (OpOperand &operand : user->getOpOperands())
      if (isBuffer(operand.get()) &&
          (user != op || !consumes(operand) ||
           (op->getNumRegions() != 0 && onlyBorrows(op))))
        borrowed.insert(getOwner(operand.get()));
  });
  return borrowed;
}

void ReferenceCounter::countResults(Operation *op, SetVector<Value> &owned) {
  if (llvm::none_of(op->getResults(), isBuffer) || onlyBorrows(op) ||
      isa<memref::AllocaOp, memref::GetGlobalOp, ViewLikeOpInterface>(op))
    return;
  owned.insert_range(llvm::make_filter_range(op->getResults(), isBuffer));
}

void ReferenceCounter::count(Block &block, ArrayRef<Value> inherited) {
  SetVector<Value> owned(llvm::from_range, inherited);
  owned.insert_range(llvm::make_filter_range(block.getArguments(), isBuffer));
  size_t ownedOnEntry = owned.size();
  for (Operation &op : block)
    countResults(&op, owned);

  // Going backwards, the first use of a buffer that is met is its last.
  DenseSet<Value> live;
  auto diesHere = [&](Value owner) {
    return owned.contains(owner) && live.insert(owner).second;
  };
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  for (Operation &op : llvm::make_pointee_range(llvm::reverse(ops))) {
    CodeBuilder b(&op);
    Values released, dying;
    for (Value owner : getBorrowed(&op))
      if (diesHere(owner))
        dying.push_back(owner);
    for (Value result : op.getResults())
      if (diesHere(result))
        released.push_back(result);
    if (op.getNumRegions() != 0 && onlyBorrows(&op)) {
      released.append(dying);
    } else {
      for (OpOperand &operand : op.getOpOperands())
        if (isBuffer(operand.get()) && consumes(operand) &&
            !diesHere(getOwner(operand.get())))
          cpu::RetainOp::create(b, operand.get());
      // A branch takes over what dies in it, so that it can write in place.
      bool inherits = isBranch(&op);
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          count(inner, inherits ? dying : ArrayRef<Value>());
      if (!inherits)
        released.append(dying);
    }

    // What a select picks must outlive what it picked from.
    b.setInsertionPointAfter(&op);
    if (!isa<memref::AllocOp, func::CallOp, RegionBranchOpInterface>(op))
      for (Value result : op.getResults())
        if (owned.contains(result))
          cpu::RetainOp::create(b, result);
    if (released.empty() || op.hasTrait<OpTrait::IsTerminator>())
      continue;
    if (isInParallelLoop(&op))
      b.setInsertionPoint(block.getTerminator());
    for (Value owner : released)
      memref::DeallocOp::create(b, owner);
  }

  CodeBuilder b(&block.front());
  for (Value owner : owned.getArrayRef().take_front(ownedOnEntry))
    if (!live.contains(owner))
      memref::DeallocOp::create(b, owner);
}

namespace {
struct CountReferencesPass final
    : nsa::impl::CPUCountReferencesPassBase<CountReferencesPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cpu::CPUDialect, memref::MemRefDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    WalkResult result = module.walk([](Operation *op) -> WalkResult {
      if (op->getNumSuccessors() != 0)
        return op->emitOpError("cannot be compiled for the CPU; use scf ops");
      // The count decides when memory goes, even that of the user's own.
      if (isa<memref::DeallocOp>(op))
        op->erase();
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    SymbolTable symbols(module);
    for (auto function : module.getOps<func::FuncOp>())
      if (!function.isExternal())
        ReferenceCounter(symbols).count(function.front(), {});
  }
};
} // namespace
