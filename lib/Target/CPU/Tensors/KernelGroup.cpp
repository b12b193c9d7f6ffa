//===- KernelGroup.cpp - The ops that make up one kernel ------------------===//

#include "Target/CPU/Tensors/KernelGroup.h"

#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/CPU/Buffers/Constants.h"
#include "Target/CPU/Tensors/Contractions.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::nsa;

/// Keeps the time to compile a long chain linear. Constants do not count.
static constexpr size_t kMaxGroupedOps = 32;

static bool touchesTensors(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        bool found =
            llvm::any_of(inner->getOperandTypes(), llvm::IsaPred<TensorType>) ||
            llvm::any_of(inner->getResultTypes(), llvm::IsaPred<TensorType>);
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool nsa::onlyPassesTensors(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return !isa<TensorType>(select.getCondition().getType());
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return !isLargeSplat(constant);
  return isa<func::CallOp, func::ReturnOp, scf::ConditionOp,
             scf::ExecuteRegionOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
             scf::WhileOp, scf::YieldOp, tensor::CastOp, tensor::DimOp,
             tensor::EmptyOp, tensor::ExtractOp, tensor::RankOp, ub::PoisonOp>(
             op) ||
         !touchesTensors(op);
}

/// Whether a kernel gains from seeing the value of `op`. It does not from a
/// layer's weights, which would only keep it from serving other layers.
static bool isTellingConstant(Operation *op) {
  if (!op->hasTrait<OpTrait::ConstantLike>() || isa<ub::PoisonOp>(op))
    return false;
  auto type = dyn_cast<TensorType>(op->getResult(0).getType());
  SplatElementsAttr splat;
  return !type || matchPattern(op, m_Constant(&splat)) ||
         (type.hasRank() && type.getRank() == 1 &&
          type.getElementType().isIntOrIndex());
}

/// Whether `op` takes no time, or none once it has fused.
static bool isWorthRepeating(Operation *op) {
  if (auto fill = dyn_cast<linalg::FillOp>(op))
    return fill.getOutputs().front().getDefiningOp<tensor::EmptyOp>();
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return !cast.getType().hasRank() ||
           tensor::preservesStaticInformation(cast.getType(),
                                              cast.getSource().getType());
  return isa<tensor::CollapseShapeOp, tensor::EmptyOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp, tensor::SplatOp, WithRowsOp>(op);
}

/// Whether `op` is more than a loop over elements. A kernel has at most one
/// such op, so that the layers of a model fall into the same few kernels.
static bool isHeavy(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return !structured.isAllParallelLoops();
  return !op->hasTrait<OpTrait::Elementwise>() && !op->hasTrait<Pointwise>() &&
         !isWorthRepeating(op) &&
         !isa<tensor::CastOp, tensor::InsertSliceOp>(op);
}

/// Whether `op` can be computed as a matrix product writes its result.
static bool followsProduct(Operation *op, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 8;
  if (isHeavy(op))
    return isa<linalg::LinalgOp>(op) &&
           isContraction(cast<linalg::LinalgOp>(op));
  return depth < kMaxDepth && !isWorthRepeating(op) &&
         llvm::any_of(
             op->getOperands(),
             [&](Value operand) {
               Operation *producer = operand.getDefiningOp();
               return producer && operand.hasOneUse() &&
                      isa<TensorType>(operand.getType()) &&
                      followsProduct(producer, depth + 1);
             });
}

/// The operands of `op`, and what its regions use from outside.
static SetVector<Value> getUsedValues(Operation *op) {
  SetVector<Value> values(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return values;
}

static DenseSet<Operation *> collectMembers(Operation *root) {
  SetVector<Operation *> members;
  members.insert(root);
  bool hasHeavyOp = isHeavy(root);
  // A repeated op stays for its other users, and its producer would with it.
  auto isShared = [&](Operation *op) {
    while (op != root && isWorthRepeating(op) && op->hasOneUse())
      op = *op->user_begin();
    return op != root && isWorthRepeating(op);
  };
  auto mayFuse = [&](Operation *op) {
    return op->getBlock() == root->getBlock() && isMemoryEffectFree(op) &&
           (!onlyPassesTensors(op) || isa<tensor::CastOp>(op)) &&
           !(hasHeavyOp && (isHeavy(op) || followsProduct(op))) &&
           llvm::all_of(op->getUsers(), [&](Operation *user) {
             return members.contains(user) && !isShared(user);
           });
  };
  for (size_t next = 0; next < members.size(); ++next) {
    for (Value value : getUsedValues(members[next])) {
      Operation *producer = value.getDefiningOp();
      if (producer && members.size() < kMaxGroupedOps &&
          (isWorthRepeating(producer) || mayFuse(producer))) {
        members.insert(producer);
        hasHeavyOp |= isHeavy(producer);
      }
    }
  }
  return {members.begin(), members.end()};
}

KernelGroup::KernelGroup(Operation *root) {
  DenseSet<Operation *> members = collectMembers(root);
  DenseSet<Value> tensors;
  for (Operation *member : members)
    tensors.insert_range(member->getOperands());

  auto add = [&](Operation *op, auto &self) -> void {
    for (Value value : getUsedValues(op)) {
      Operation *producer = value.getDefiningOp();
      // The kernel then knows that such a size is that of its own operand.
      auto size = dyn_cast_if_present<tensor::DimOp>(producer);
      if (!producer ||
          !(members.contains(producer) || isTellingConstant(producer) ||
            (size && tensors.contains(size.getSource()))))
        inputs.insert(value);
      else if (!ops.contains(producer))
        self(producer, self);
    }
    ops.insert(op);
  };
  add(root, add);
}
