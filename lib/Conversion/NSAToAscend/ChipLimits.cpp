//===- ChipLimits.cpp - What each chip can run ----------------------------===//
//
// One table drives validation, the run-time checks of dynamic sizes and the
// support matrix in the manual.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/Shape/Compress.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// A number that a limit is about. `evaluator` has run `op`.
struct Quantity {
  StringLiteral name;
  Size (*measure)(ShapeEvaluator &evaluator, Operation *op);
};

struct Limit {
  enum Relation : uint8_t { AtMost, AtMostBlockSize, MultipleOf };
  enum Severity : uint8_t { Enforced, Documented };

  /// Such as "at most 8".
  std::string describe() const;
  /// Such as "expected the rank to be at most 8, but found 9".
  std::string explain(Operation *op, const Twine &found) const;
  Condition holdsFor(ShapeEvaluator &evaluator, Operation *op,
                     const Size &found) const;

  Quantity quantity;
  Relation relation;
  int64_t bound;
  Severity severity;
};

struct OpSupport {
  StringRef getTypes(Chip chip) const {
    return types[llvm::to_underlying(chip)];
  }

  StringLiteral name;
  /// The element types on each of `kAllChips`, or "" where it has no kernel.
  StringLiteral types[std::size(kAllChips)];
  ArrayRef<Limit> limits;
};
} // namespace

//===----------------------------------------------------------------------===//
// Quantities
//===----------------------------------------------------------------------===//

static Windowing getWindowing(Operation *op) {
  if (auto forward = dyn_cast<CompressOp>(op))
    return Windowing::of(forward);
  return Windowing::of(cast<CompressGradOp>(op));
}

static Size getBlockSize(ShapeEvaluator &, Operation *op) {
  return getWindowing(op).blockSize;
}

static Size getStride(ShapeEvaluator &, Operation *op) {
  return getWindowing(op).stride;
}

static Size getHeads(ShapeEvaluator &evaluator, Operation *) {
  return evaluator.getResults().front().shape->end()[-2];
}

static Size getHeadSize(ShapeEvaluator &evaluator, Operation *) {
  return evaluator.getResults().front().shape->back();
}

static Size getTokenElements(ShapeEvaluator &evaluator, Operation *op) {
  RuleOperand x = evaluator.getOperand(isa<CompressOp>(op) ? 0 : 1, "x");
  std::optional<Shape> shape = evaluator.getShapeIfRanked(x);
  return shape ? evaluator.product(*shape) : Size();
}

static Size getRank(ShapeEvaluator &, Operation *op) {
  int64_t rank = 0;
  auto include = [&](Type type) {
    if (auto ranked = dyn_cast<RankedTensorType>(type))
      rank = std::max(rank, ranked.getRank());
  };
  include(op->getResult(0).getType());
  include(op->getOperand(0).getType());
  // The rank of the value to fill with never reaches CANN.
  if (!isa<FillDiagonalV2Op>(op))
    llvm::for_each(op->getOperandTypes(), include);
  return rank;
}

/// The least that NsaCompress's tiling keeps in a core's unified buffer, with
/// the heads spread over the 48 cores of the largest chips.
static Size getWorkingSet(ShapeEvaluator &evaluator, Operation *op) {
  // Far beyond any buffer, and small enough that nothing below overflows.
  constexpr int64_t cap = 1 << 18;
  Windowing windowing = getWindowing(op);
  int64_t block = std::min(windowing.blockSize, cap);
  int64_t stride = std::min(windowing.stride, block);
  int64_t partialSums = 2 * (block + stride - 1) / stride - 1;
  Size heads =
      evaluator.countGroups(evaluator.min(getHeads(evaluator, op), cap), 48);
  Size headSize = evaluator.min(getHeadSize(evaluator, op), cap);

  // A weight takes 38 bytes: as stored, in f32, and spread over 32 bytes.
  Size weights =
      evaluator.mul(evaluator.countGroups(heads, 16), block * 16 * 38);
  Size perHead =
      evaluator.add(evaluator.mul(headSize, 4 * partialSums + 12), 32 * block);
  return evaluator.add(weights, evaluator.mul(heads, perHead));
}

static constexpr Quantity kBlockSize{"'block_size'", getBlockSize};
static constexpr Quantity kStride{"'stride'", getStride};
static constexpr Quantity kHeads{"the number of heads", getHeads};
static constexpr Quantity kHeadSize{"the head size", getHeadSize};
static constexpr Quantity kTokenElements{"the number of elements of 'x'",
                                         getTokenElements};
static constexpr Quantity kRank{"the rank", getRank};
static constexpr Quantity kWorkingSet{
    "the bytes that a core needs for 'block_size', heads and head size",
    getWorkingSet};

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

static constexpr Limit kCompressLimits[] = {
    {kBlockSize, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::AtMostBlockSize, 0, Limit::Enforced},
    {kWorkingSet, Limit::AtMost, 192 << 10, Limit::Enforced},
    {kBlockSize, Limit::AtMost, 128, Limit::Documented},
    {kHeads, Limit::AtMost, 128, Limit::Documented},
    {kHeadSize, Limit::MultipleOf, 16, Limit::Documented},
    {kHeadSize, Limit::AtMost, 256, Limit::Documented},
    {kTokenElements, Limit::AtMost, kMaxCompressElements, Limit::Documented}};

static constexpr Limit kCompressGradLimits[] = {
    {kBlockSize, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::MultipleOf, 16, Limit::Enforced},
    {kStride, Limit::AtMostBlockSize, 0, Limit::Enforced},
    {kHeadSize, Limit::MultipleOf, 16, Limit::Enforced},
    {kBlockSize, Limit::AtMost, 128, Limit::Documented},
    {kHeads, Limit::AtMost, 128, Limit::Documented},
    {kHeadSize, Limit::AtMost, 256, Limit::Documented},
    {kTokenElements, Limit::AtMost, kMaxCompressElements, Limit::Documented}};

static constexpr Limit kRankLimit[] = {
    {kRank, Limit::AtMost, ascend::kMaxLaunchRank, Limit::Enforced}};

static constexpr StringLiteral kHalves = "f16, bf16";
static constexpr StringLiteral kFloats = "f16, bf16, f32";
static constexpr StringLiteral kAllTypes =
    "f16, bf16, f32, f64, i1, i8, ui8, i16, i32, i64";

static constexpr OpSupport kSupport[] = {
    {CompressOp::getOperationName(),
     {kHalves, kHalves, "", ""},
     kCompressLimits},
    {CompressGradOp::getOperationName(),
     {kHalves, kHalves, "", ""},
     kCompressGradLimits},
    {GeluGradV2Op::getOperationName(),
     {kFloats, kFloats, kFloats, "f16, f32"},
     kRankLimit},
    {FillDiagonalV2Op::getOperationName(),
     {kAllTypes, kAllTypes, kAllTypes,
      "f16, f32, f64, i1, i8, ui8, i16, i32, i64"},
     kRankLimit},
    {FeedsRepeatOp::getOperationName(), {kFloats, kFloats, kFloats, ""}, {}}};

static const OpSupport &getSupport(Operation *op) {
  static constexpr OpSupport unsupported{"", {"", "", "", ""}, {}};
  for (const OpSupport &support : kSupport)
    if (support.name == op->getName().getStringRef())
      return support;
  return unsupported;
}

//===----------------------------------------------------------------------===//
// Its uses
//===----------------------------------------------------------------------===//

std::string Limit::describe() const {
  if (relation == AtMostBlockSize)
    return "at most 'block_size'";
  return (relation == AtMost ? "at most " : "a multiple of ") +
         std::to_string(bound);
}

Condition Limit::holdsFor(ShapeEvaluator &evaluator, Operation *op,
                          const Size &found) const {
  if (relation == MultipleOf)
    return evaluator.equal(evaluator.mul(evaluator.div(found, bound), bound),
                           found);
  return evaluator.atMost(
      found, relation == AtMost ? bound : getWindowing(op).blockSize);
}

std::string Limit::explain(Operation *op, const Twine &found) const {
  std::string expected = describe();
  if (relation == AtMostBlockSize)
    expected += " (" + std::to_string(getWindowing(op).blockSize) + ")";
  return ("expected " + quantity.name + " to be " + expected + ", but found " +
          found)
      .str();
}

/// An explanation of each limit of `severity` that `op` is known to break.
static SmallVector<std::string> findBrokenLimits(ShapeRuleOpInterface op,
                                                 Limit::Severity severity) {
  ShapeEvaluator evaluator(op.getOperation());
  evaluator.run(op);
  SmallVector<std::string> broken;
  for (const Limit &limit : getSupport(op).limits) {
    if (limit.severity != severity)
      continue;
    Size found = limit.quantity.measure(evaluator, op);
    if (limit.holdsFor(evaluator, op, found).isFalse())
      broken.push_back(limit.explain(op, Twine(*found.known)));
  }
  return broken;
}

static std::string listChips(function_ref<bool(Chip)> isListed) {
  return llvm::join(
      llvm::map_range(llvm::make_filter_range(kAllChips, isListed),
                      stringifyChip),
      ", ");
}

Chip nsa::getChipFor(ShapeRuleOpInterface op) {
  if (std::optional<Chip> chip = getTargetChip(op))
    return *chip;
  for (Chip chip : kAllChips)
    if (!getSupport(op).getTypes(chip).empty())
      return chip;
  return kAllChips[0];
}

LogicalResult nsa::reportBrokenLimits(ShapeRuleOpInterface op, Chip chip,
                                      bool emitsWarnings) {
  const OpSupport &support = getSupport(op);
  std::string type = debugString(getElementTypeOrSelf(op->getResult(0)));
  auto hasKernel = [&](Chip other) { return !support.getTypes(other).empty(); };
  auto hasType = [&](Chip other) {
    return llvm::is_contained(llvm::split(support.getTypes(other), ", "), type);
  };

  SmallVector<std::string> errors = findBrokenLimits(op, Limit::Enforced);
  std::string ableChips = errors.empty() ? listChips(hasType) : "";
  std::string advice = ableChips.empty() ? "; no chip can run it as it is"
                                         : "; it can run on " + ableChips;
  // Where the chip has no kernel, the other chips' types still tell the user
  // what else to change.
  const Chip *model =
      hasKernel(chip) ? &chip : llvm::find_if(kAllChips, hasKernel);
  if (model != std::end(kAllChips) && !hasType(*model))
    errors.insert(errors.begin(), "expected the element type to be one of " +
                                      support.getTypes(*model).str() +
                                      ", but found " + type);

  // An op's own emitError would print the op again for each fault.
  std::string subject = ("'" + op->getName().getStringRef() + "' op ").str();
  StringRef name = stringifyChip(chip);
  if (!hasKernel(chip)) {
    std::string chips = listChips(hasKernel);
    emitError(op.getLoc()) << subject << "is not supported on " << name
                           << "; CANN has a kernel for it on "
                           << (chips.empty() ? "no chip" : chips);
  }
  for (const std::string &error : errors)
    emitError(op.getLoc()) << subject << "on " << name << ", " << error
                           << advice;
  if (emitsWarnings && hasKernel(chip))
    for (const std::string &warning : findBrokenLimits(op, Limit::Documented))
      emitWarning(op.getLoc())
          << subject << "on " << name << ", " << warning
          << "; CANN documents this limit but does not check it";
  return success(hasKernel(chip) && errors.empty());
}

void nsa::requireLimits(ShapeEvaluator &evaluator, ShapeRuleOpInterface op) {
  for (const Limit &limit : getSupport(op).limits) {
    if (limit.severity != Limit::Enforced)
      continue;
    Size found = limit.quantity.measure(evaluator, op);
    evaluator.require(limit.holdsFor(evaluator, op, found),
                      "on " + stringifyChip(getChipFor(op)) + ", " +
                          limit.explain(op, "{}"),
                      found);
  }
}

void nsa::printAscendSupportMatrix(raw_ostream &os) {
  os << "| Op |";
  for (Chip chip : kAllChips)
    os << " `" << stringifyChip(chip) << "` |";
  os << "\n|---|";
  for (size_t i = 0; i < std::size(kAllChips); ++i)
    os << "---|";
  for (const OpSupport &support : kSupport) {
    os << "\n| `" << support.name << "` |";
    for (StringRef types : support.types)
      os << ' ' << (types.empty() ? "no" : types) << " |";
  }

  os << "\n\n| Op | Quantity | Limit | If broken |\n|---|---|---|---|\n";
  for (const OpSupport &support : kSupport)
    for (const Limit &limit : support.limits)
      os << "| `" << support.name << "` | " << limit.quantity.name << " | "
         << limit.describe() << " | "
         << (limit.severity == Limit::Enforced ? "error" : "warning") << " |\n";
}
