//===- DeclarationRule.cpp - What named sizes require ---------------------===//

#include "Dialect/NSA/Shape/Declaration.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Computes formulas as Python does, and requires that each step fits in 64
/// bits and that each divisor is positive.
class FormulaEvaluator {
public:
  explicit FormulaEvaluator(ShapeEvaluator &evaluator) : e(evaluator) {}

  Size evaluate(const Formula &formula);
  Condition compare(const Comparison &comparison);
  /// Appends the names in `comparison` to `message`, and gives their values.
  Shape showNames(std::string &message, const Comparison &comparison);

  llvm::StringMap<Size> values;

private:
  Size compute(Formula::Step::Kind kind, const Size &lhs, const Size &rhs,
               const Formula &formula);
  Size negate(const Size &size) { return e.sub(0, size); }
  Size magnitude(const Size &size) { return e.max(size, negate(size)); }

  ShapeEvaluator &e;
};
} // namespace

Shape FormulaEvaluator::showNames(std::string &message,
                                  const Comparison &comparison) {
  SetVector<StringRef> used;
  for (const Formula *formula : {&comparison.lhs, &comparison.rhs})
    for (const Formula::Step &step : formula->steps)
      if (step.kind == Formula::Step::Name)
        used.insert(step.name);
  Shape shown;
  for (StringRef name : used) {
    message += (shown.empty() ? ", but found " : ", ") + name.str() + " = {}";
    shown.push_back(values[name]);
  }
  return shown;
}

/// Values stay within [-INT64_MAX, INT64_MAX], so that each can be negated.
Size FormulaEvaluator::compute(Formula::Step::Kind kind, const Size &lhs,
                               const Size &rhs, const Formula &formula) {
  using Step = Formula::Step;
  // A long formula would otherwise be copied whole for each of its steps.
  constexpr size_t kShown = 80;
  StringRef text = formula.text.take_front(kShown);
  auto requireFit = [&](Condition fits) {
    e.requireFit(fits,
                 "expected " + text +
                     " to fit in 64 bits, but it overflows on {} and {}",
                 {lhs, rhs});
  };
  if (kind == Step::Min || kind == Step::Max)
    return kind == Step::Min ? e.min(lhs, rhs) : e.max(lhs, rhs);
  if (kind == Step::Add || kind == Step::Sub) {
    Size term = kind == Step::Add ? rhs : negate(rhs);
    Condition isAbove = e.atMost(e.sub(-INT64_MAX, e.min(lhs, 0)), term);
    requireFit(
        e.both(isAbove, e.atMost(term, e.sub(INT64_MAX, e.max(lhs, 0)))));
    return e.add(lhs, term);
  }
  if (kind == Step::Mul) {
    // A constant divisor keeps the limit linear.
    auto [factor, other] =
        rhs.known ? std::pair(rhs, lhs) : std::pair(lhs, rhs);
    Size limit = e.div(INT64_MAX, e.max(magnitude(factor), 1));
    requireFit(e.atMost(magnitude(other), limit));
    return e.mul(lhs, rhs);
  }
  e.require(e.atMost(1, rhs),
            "expected each divisor in " + text +
                " to be above zero, but it divides by {}",
            rhs);
  // Below zero, a / b rounds down as -1 - (-1 - a) / b does towards zero.
  Condition isNatural = e.atMost(0, lhs);
  Size mirrored = e.sub(-1, e.div(e.sub(-1, lhs), rhs));
  Size quotient = e.select(isNatural, e.div(lhs, rhs), mirrored);
  return kind == Step::Div ? quotient : e.sub(lhs, e.mul(quotient, rhs));
}

Size FormulaEvaluator::evaluate(const Formula &formula) {
  Shape stack;
  for (const Formula::Step &step : formula.steps) {
    if (step.kind == Formula::Step::Number) {
      stack.push_back(step.number);
    } else if (step.kind == Formula::Step::Name) {
      stack.push_back(values[step.name]);
    } else {
      Size rhs = stack.pop_back_val();
      stack.back() = compute(step.kind, stack.back(), rhs, formula);
    }
  }
  return stack.back();
}

Condition FormulaEvaluator::compare(const Comparison &comparison) {
  Size lhs = evaluate(comparison.lhs), rhs = evaluate(comparison.rhs);
  auto less = [&](const Size &a, const Size &b) {
    return e.atMost(a, e.sub(b, 1));
  };
  switch (comparison.kind) {
  case Comparison::Equal:
    return e.equal(lhs, rhs);
  case Comparison::Unequal: {
    Condition isLess = less(lhs, rhs);
    return e.either(isLess, less(rhs, lhs));
  }
  case Comparison::AtMost:
    return e.atMost(lhs, rhs);
  case Comparison::AtLeast:
    return e.atMost(rhs, lhs);
  case Comparison::Less:
    return less(lhs, rhs);
  case Comparison::Greater:
    return less(rhs, lhs);
  }
  llvm_unreachable("unknown comparison");
}

SmallVector<Shape> SizeDeclaration::apply(ShapeEvaluator &evaluator) const {
  SmallVector<Shape> shapes;
  for (const Entry &entry : entries)
    shapes.push_back(entry.isIndex
                         ? Shape{evaluator.getIndex(entry.operand)}
                         : evaluator.getShape(
                               evaluator.getOperand(entry.operand, entry.label),
                               entry.sizes.size()));

  FormulaEvaluator formulas(evaluator);
  for (auto [name, place] : names)
    formulas.values[name] = shapes[place.entry][place.dim];
  // The lone names come first, so that the others see their best known values.
  for (bool isLone : {true, false}) {
    for (auto [entry, shape] : llvm::zip_equal(entries, shapes)) {
      for (auto [dim, formula, size] : llvm::enumerate(entry.sizes, shape)) {
        if (formula.isBlank() || formula.getLoneName().empty() == isLone)
          continue;
        Size expected = formulas.evaluate(formula);
        std::string what =
            entry.isIndex
                ? entry.label
                : llvm::formatv("dimension {0} of {1}", dim, entry.label).str();
        bool isNumber = llvm::all_of(formula.text, llvm::isDigit);
        std::string source = isNumber ? "" : (" (" + formula.text + ")").str();
        evaluator.require(evaluator.equal(size, expected),
                          Twine("expected ") + what + " to be {}" + source +
                              ", but found {}",
                          {expected, size});
        if (isLone && size.known && !expected.known)
          formulas.values[formula.getLoneName()] = size;
        if (!size.known && expected.known)
          size = expected;
      }
    }
  }
  for (const Comparison &assumption : assumptions) {
    std::string message = "expected " + assumption.text.str();
    Shape shown = formulas.showNames(message, assumption);
    evaluator.require(formulas.compare(assumption), message, shown);
  }
  return shapes;
}
