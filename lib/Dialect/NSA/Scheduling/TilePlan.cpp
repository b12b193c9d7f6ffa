//===- TilePlan.cpp - What a tile does with each axis ---------------------===//

#include "Dialect/NSA/Scheduling/TilePlan.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nsa;

static int64_t getKnownDivisor(OpFoldResult index);

static int64_t getInductionDivisor(BlockArgument variable) {
  auto loop = dyn_cast<LoopLikeOpInterface>(variable.getOwner()->getParentOp());
  if (!loop || !loop.getLoopInductionVars() || !loop.getLoopLowerBounds() ||
      !loop.getLoopUpperBounds() || !loop.getLoopSteps())
    return 1;
  for (auto [candidate, begin, end, step] :
       llvm::zip_equal(*loop.getLoopInductionVars(), *loop.getLoopLowerBounds(),
                       *loop.getLoopUpperBounds(), *loop.getLoopSteps())) {
    if (candidate != variable)
      continue;
    std::optional<int64_t> last = getConstantIntValue(end);
    if (isZeroInteger(begin) && last && last <= getConstantIntValue(step))
      return 0;
    return std::gcd(getKnownDivisor(begin), getKnownDivisor(step));
  }
  return 1;
}

/// A number that `index` is always a multiple of. It is 0 for one that is 0.
static int64_t getKnownDivisor(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant < 0 ? 1 : *constant;
  auto value = cast<Value>(index);
  if (auto variable = dyn_cast<BlockArgument>(value))
    return getInductionDivisor(variable);
  Operation *op = value.getDefiningOp();
  if (!isa<affine::AffineApplyOp, affine::AffineMaxOp, affine::AffineMinOp>(op))
    return 1;

  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  SmallVector<AffineExpr> multiples;
  for (Value operand : op->getOperands())
    multiples.push_back(getAffineDimExpr(multiples.size(), op->getContext()) *
                        getKnownDivisor(operand));
  int64_t divisor = 0;
  for (AffineExpr result : map.getResults())
    divisor = std::gcd(divisor,
                       result
                           .replaceDimsAndSymbols(
                               ArrayRef(multiples).take_front(map.getNumDims()),
                               ArrayRef(multiples).drop_front(map.getNumDims()))
                           .getLargestKnownDivisor());
  return divisor;
}

std::optional<int64_t> nsa::getUpperBound(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return constant;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, /*stopCondition=*/nullptr,
      /*closedUB=*/true);
}

bool nsa::coversDimension(const Span &span, Value tensor, unsigned dim) {
  if (span.isWhole())
    return true;
  if (getKnownDivisor(span.offset) != 0)
    return false;
  int64_t extent = cast<ShapedType>(tensor.getType()).getDimSize(dim);
  if (getConstantIntValue(span.size) == extent)
    return true;
  return ValueBoundsConstraintSet::areEqual(span.size, {tensor, dim})
      .value_or(false);
}

bool nsa::areEqualSpans(const Span &lhs, const Span &rhs) {
  auto areEqual = [](OpFoldResult a, OpFoldResult b) {
    return isEqualConstantIntOrValue(a, b) ||
           ValueBoundsConstraintSet::areEqual(a, b).value_or(false);
  };
  return areEqual(lhs.offset, rhs.offset) && areEqual(lhs.size, rhs.size);
}

std::optional<int64_t> nsa::getGroupSize(const Axis &axis) {
  int64_t size = axis.getSize(AxisDim::Same).value_or(0);
  int64_t groups = axis.getSize(AxisDim::Groups).value_or(0);
  if (groups == 0 || size < groups)
    return std::nullopt;
  return size / groups;
}

TilePlan::TilePlan(Operation *op, Box domain,
                   std::optional<unsigned> onlyResult)
    : op(op), domain(std::move(domain)), onlyResult(onlyResult) {
  std::optional<Axes> described = getAxes(op);
  if (!described) {
    refusal = "cannot be tiled with an unranked operand or result; run "
              "--nsa-infer-shapes first";
    return;
  }
  if (llvm::any_of(op->getResultTypes(),
                   [](Type type) {
                     return llvm::is_contained(
                         cast<ShapedType>(type).getShape(), 0);
                   }) ||
      llvm::any_of(this->domain, [](const Span &span) {
        return !span.isWhole() && isZeroInteger(span.size);
      }))
    refusal = "cannot be tiled with a result that is known to be empty, as "
              "upstream takes no slice of that";
  axes = std::move(*described);
  for (unsigned position : llvm::seq(axes.size()))
    cuts.push_back(chooseCut(position));
}

bool TilePlan::isExact() const {
  return refusal.empty() && !llvm::is_contained(cuts, Cut::Prefix) &&
         !llvm::is_contained(cuts, Cut::AcrossGroups);
}

bool TilePlan::anyResult(function_ref<bool(unsigned number)> test) const {
  return llvm::any_of(op->getResults(), [&](OpResult result) {
    return (!onlyResult || onlyResult == result.getResultNumber()) &&
           test(OpTensor(result).number);
  });
}

bool TilePlan::needsWholeGroups(const Axis &axis) const {
  return anyResult([&](unsigned number) {
    const AxisDim *dim = axis.find(number);
    return dim && dim->relation == AxisDim::Groups;
  });
}

Cut TilePlan::refuse(unsigned position, const Twine &detail) {
  const Axis &axis = axes[position];
  if (refusal.empty())
    refusal = ("cannot be tiled along axis " + Twine(position) + " (" +
               axis.name + ")" + detail + ": " + axis.reason)
                  .str();
  return Cut::None;
}

Cut TilePlan::chooseCut(unsigned position) {
  const Axis &axis = axes[position];
  const Span &span = domain[position];
  if (coversDimension(span, op->getResult(0), position))
    return Cut::None;

  bool lacksAxis =
      anyResult([&](unsigned number) { return !axis.find(number); });
  bool isFree =
      axis.kind == Axis::Independent && !lacksAxis && !needsWholeGroups(axis);
  // A size that follows from values, such as the number of windows, is not
  // recognized when it comes back as the size of a tile.
  std::optional<int64_t> size = getConstantIntValue(span.size);
  std::optional<int64_t> extent = axis.getSize(AxisDim::Same);
  bool isShorter = size && extent && *size < *extent;
  if (!isFree && !isShorter && getKnownDivisor(span.offset) == 0)
    return Cut::Prefix;

  if (axis.kind == Axis::Indivisible || (axis.isSummed && lacksAxis))
    return refuse(position, "");
  bool hasGroups = llvm::any_of(axis.dims, [](const AxisDim &dim) {
    return dim.relation == AxisDim::Groups;
  });
  return hasGroups ? chooseGroupCut(position) : Cut::Plain;
}

Cut TilePlan::chooseGroupCut(unsigned position) {
  const Axis &axis = axes[position];
  const Span &span = domain[position];
  if (axis.getSize(AxisDim::Groups) == 1 && !needsWholeGroups(axis))
    return Cut::Plain;
  std::optional<int64_t> group = getGroupSize(axis);
  if (!group)
    return Cut::AcrossGroups;

  int64_t step = getKnownDivisor(span.offset);
  if (step % *group == 0 && getKnownDivisor(span.size) % *group == 0)
    return Cut::WholeGroups;
  if (needsWholeGroups(axis))
    return refuse(position, " into tiles that may cut a group of " +
                                Twine(*group) + " heads");
  std::optional<int64_t> largest = getUpperBound(span.size);
  return largest && *largest <= std::gcd(step, *group) ? Cut::WithinGroup
                                                       : Cut::AcrossGroups;
}
