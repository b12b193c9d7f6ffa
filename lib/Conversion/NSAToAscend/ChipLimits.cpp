//===- ChipLimits.cpp - What each chip can run ----------------------------===//
//
// What each op states beside its launch drives validation, the run-time checks
// of dynamic sizes and the support matrix in the manual.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToAscend/ChipLimits.h"

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/OpList.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
struct OpSupport : AscendSupport {
  StringRef name;
};
} // namespace

static ArrayRef<OpSupport> getAllSupport() {
  static const SmallVector<OpSupport> table = [] {
    SmallVector<OpSupport> rows;
    forEachOpWith<RunsOnAscend>([&](auto op) {
      rows.push_back({op.getAscendSupport(), op.getOperationName()});
    });
    llvm::sort(rows, [](const OpSupport &lhs, const OpSupport &rhs) {
      return lhs.name < rhs.name;
    });
    return rows;
  }();
  return table;
}

static const AscendSupport &getSupport(Operation *op) {
  static const AscendSupport none;
  for (const OpSupport &support : getAllSupport())
    if (support.name == op->getName().getStringRef())
      return support;
  return none;
}

Size Quantity::measure(ShapeEvaluator &evaluator, Operation *op) const {
  return compute ? compute(evaluator, op)
                 : op->getAttrOfType<IntegerAttr>(name.trim('\'')).getInt();
}

std::string Limit::describe() const {
  constexpr StringLiteral words[] = {"at least ", "at most ", "a divisor of ",
                                     "a multiple of "};
  const auto *other = std::get_if<Quantity>(&bound);
  return words[relation].str() +
         (other ? other->name.str() : std::to_string(std::get<int64_t>(bound)));
}

void Limit::require(ShapeEvaluator &evaluator, Operation *op,
                    const Twine &prefix) const {
  const auto *other = std::get_if<Quantity>(&bound);
  Size limit = other ? other->measure(evaluator, op) : std::get<int64_t>(bound);
  Size found = quantity.measure(evaluator, op);
  auto [part, whole] = relation == AtMost || relation == DivisorOf
                           ? std::pair(found, limit)
                           : std::pair(limit, found);
  Condition holds =
      relation == AtLeast || relation == AtMost
          ? evaluator.atMost(part, whole)
          : evaluator.equal(evaluator.mul(evaluator.div(whole, part), part),
                            whole);
  evaluator.require(holds,
                    prefix + "expected " + quantity.name + " to be " +
                        describe() + (other ? " ({})" : "") + ", but found {}",
                    other ? Shape{limit, found} : Shape{found});
}

/// An explanation of each limit of `severity` that `op` is known to break.
static SmallVector<std::string> findBrokenLimits(ShapeRuleOpInterface op,
                                                 Limit::Severity severity) {
  ShapeEvaluator rule(op.getOperation());
  rule.run(op);
  // Such an op fails its own check first.
  if (rule.getFault())
    return {};
  SmallVector<std::string> broken;
  for (const Limit &limit : getSupport(op).limits) {
    if (limit.severity != severity)
      continue;
    // An evaluator keeps only its first fault.
    ShapeEvaluator evaluator = rule;
    limit.require(evaluator, op, "");
    if (evaluator.getFault())
      broken.push_back(evaluator.getFault()->message);
  }
  return broken;
}

static std::string listChips(function_ref<bool(Chip)> isListed) {
  return llvm::join(
      llvm::map_range(llvm::make_filter_range(kAllChips, isListed),
                      stringifyChip),
      ", ");
}

Size nsa::measureRank(ShapeEvaluator &, Operation *op) {
  // A value to fill with becomes a scalar.
  ValueRange operands = op->getOperands().drop_back(isa<FillDiagonalV2Op>(op));
  int64_t rank = 0;
  for (Value tensor : llvm::concat<Value>(operands, op->getResults()))
    if (auto ranked = dyn_cast<RankedTensorType>(tensor.getType()))
      rank = std::max(rank, ranked.getRank());
  return rank;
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
  const AscendSupport &support = getSupport(op);
  std::string type = debugString(getElementTypeOrSelf(op->getResult(0)));
  auto hasKernel = [&](Chip other) { return !support.getTypes(other).empty(); };
  auto hasType = [&](Chip other) {
    return llvm::is_contained(llvm::split(support.getTypes(other), ", "), type);
  };

  SmallVector<std::string> errors = findBrokenLimits(op, Limit::Binding);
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
                           << (chips.empty()
                                   ? "; so far it runs only on the CPU"
                                   : "; CANN has a kernel for it on " + chips);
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
  for (const Limit &limit : getSupport(op).limits)
    if (limit.severity == Limit::Binding)
      limit.require(evaluator, op,
                    "on " + stringifyChip(getChipFor(op)) + ", ");
}

void nsa::printAscendSupportMatrix(raw_ostream &os) {
  os << "| Op |";
  for (Chip chip : kAllChips)
    os << " `" << stringifyChip(chip) << "` |";
  os << "\n|---|";
  for (size_t i = 0; i < std::size(kAllChips); ++i)
    os << "---|";
  for (const OpSupport &support : getAllSupport()) {
    os << "\n| `" << support.name << "` |";
    for (StringRef types : support.types)
      os << ' ' << (types.empty() ? "no" : types) << " |";
  }

  os << "\n\n| Op | Quantity | Limit |\n|---|---|---|\n";
  for (const OpSupport &support : getAllSupport()) {
    llvm::MapVector<StringRef, SmallVector<std::string>> rows;
    for (const Limit &limit : support.limits)
      rows[limit.quantity.name.rtrim(',')].push_back(
          limit.describe() +
          (limit.severity == Limit::Binding ? "" : " (warning)"));
    std::string op = (" `" + support.name + "`").str();
    for (const auto &[quantity, limits] : rows)
      os << '|' << std::exchange(op, "") << " | " << quantity << " | "
         << llvm::join(limits, ", ") << " |\n";
  }
}
