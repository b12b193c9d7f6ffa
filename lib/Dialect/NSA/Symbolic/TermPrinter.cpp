//===- TermPrinter.cpp - Terms as Python expressions ----------------------===//

#include "Dialect/NSA/Symbolic/TermPrinter.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

namespace {
/// Python's, from the loosest. A quotient among factors gets parentheses too.
enum class Precedence : uint8_t {
  Conditional,
  Or,
  And,
  Comparison,
  Sum,
  Quotient,
  Product,
  Primary
};

struct Printed {
  std::string within(Precedence context) const {
    return precedence < context ? "(" + text + ")" : text;
  }

  std::string text;
  Precedence precedence = Precedence::Primary;
};

struct Summand {
  Integer coefficient;
  SmallVector<Printed, 2> factors;
};

class TermPrinter {
public:
  TermPrinter(TermPool &pool, function_ref<std::string(const Atom *)> getName)
      : pool(pool), getName(getName) {}

  Printed print(Term term);
  Printed printFactored(Term term);

private:
  Printed print(const Atom *atom);
  Printed printCondition(const Atom *subject, bool isAsserted);
  Printed printComparison(Term difference, StringRef relation,
                          StringRef mirrored);
  Printed printBinary(Term lhs, StringRef operation, Term rhs);
  void printArguments(Term term, Atom::Kind kind,
                      SmallVectorImpl<std::string> &arguments);
  SmallVector<Summand> getSummands(Term term);
  Summand getSummand(const Monomial &monomial);

  TermPool &pool;
  function_ref<std::string(const Atom *)> getName;
};
} // namespace

static Printed printMagnitude(const Summand &summand) {
  SmallVector<Printed> factors;
  if (llvm::abs(summand.coefficient) != 1 || summand.factors.empty())
    factors.push_back({llvm::to_string(llvm::abs(summand.coefficient))});
  llvm::append_range(factors, summand.factors);
  if (factors.size() == 1)
    return factors.front();
  auto texts = llvm::map_to_vector(factors, [](const Printed &factor) {
    return factor.within(Precedence::Product);
  });
  return {llvm::join(texts, " * "), Precedence::Product};
}

static Printed printSum(ArrayRef<Summand> all) {
  SmallVector<Summand> summands;
  for (int sign : {1, -1})
    for (const Summand &summand : all)
      if (summand.coefficient * sign > 0)
        summands.push_back(summand);
  if (summands.empty())
    return {"0"};
  if (summands.size() == 1 && summands.front().coefficient > 0)
    return printMagnitude(summands.front());
  std::string text;
  for (const Summand &summand : summands) {
    Printed magnitude = printMagnitude(summand);
    // Python reads -a // b as (-a) // b.
    if (text.empty() && summand.coefficient < 0)
      text = "-" + magnitude.within(Precedence::Product);
    else
      text += (text.empty()              ? ""
               : summand.coefficient < 0 ? " - "
                                         : " + ") +
              magnitude.within(Precedence::Quotient);
  }
  return {text, Precedence::Sum};
}

Summand TermPrinter::getSummand(const Monomial &monomial) {
  Summand summand{monomial.coefficient, {}};
  for (const Atom *factor : monomial.factors)
    summand.factors.push_back(print(factor));
  llvm::sort(summand.factors, [](const Printed &a, const Printed &b) {
    return std::tie(b.precedence, a.text) < std::tie(a.precedence, b.text);
  });
  return summand;
}

/// Writes a - d * (a // d) as a % d, where that is shorter.
SmallVector<Summand> TermPrinter::getSummands(Term term) {
  for (const Monomial &monomial : term->monomials) {
    for (const Atom *factor : monomial.factors) {
      if (factor->kind != Atom::FloorDiv)
        continue;
      Term dividend = factor->operands[0], divisor = factor->operands[1];
      Term multiple = pool.mul(divisor, factor->term);
      Term count = pool.divideExactly(monomial, multiple);
      if (!count || !count->isConstant())
        continue;
      Term rest = pool.add(term, pool.mul(count, pool.sub(dividend, multiple)));
      if (rest->monomials.size() + 1 >= term->monomials.size())
        continue;
      SmallVector<Summand> summands = getSummands(rest);
      summands.insert(
          summands.begin(),
          {-count->constant, {printBinary(dividend, "%", divisor)}});
      return summands;
    }
  }
  SmallVector<Summand> summands;
  for (const Monomial &monomial : term->monomials) {
    auto *place = llvm::find_if(summands, [&](const Summand &other) {
      return other.factors.size() < monomial.factors.size();
    });
    summands.insert(place, getSummand(monomial));
  }
  summands.push_back({term->constant, {}});
  return summands;
}

Printed TermPrinter::print(Term term) {
  const Atom *subject = term->getSubject();
  if (subject && subject->kind >= Atom::IsZero)
    return printCondition(subject, term == subject->term);
  return printSum(getSummands(term));
}

/// The atom that stands in the most summands of `term`, if in more than one.
static const Atom *findCommonFactor(Term term) {
  llvm::MapVector<const Atom *, unsigned> counts;
  for (const Monomial &monomial : term->monomials)
    for (auto [place, factor] : llvm::enumerate(monomial.factors))
      counts[factor] += place == 0 || factor != monomial.factors[place - 1];
  auto *most = llvm::max_element(counts, llvm::less_second());
  return most != counts.end() && most->second > 1 ? most->first : nullptr;
}

Printed TermPrinter::printFactored(Term term) {
  SmallVector<Summand> summands;
  while (const Atom *factor = findCommonFactor(term)) {
    Term quotient = pool.get(0), rest = pool.get(term->constant);
    for (const Monomial &monomial : term->monomials) {
      if (Term part = pool.divideExactly(monomial, factor->term))
        quotient = pool.add(quotient, part);
      else
        rest = pool.add(rest, pool.get(monomial));
    }
    summands.push_back({Integer(1), {print(factor), printFactored(quotient)}});
    term = rest;
  }
  llvm::append_range(summands, getSummands(term));
  return printSum(summands);
}

Printed TermPrinter::printBinary(Term lhs, StringRef operation, Term rhs) {
  std::string left = print(lhs).within(Precedence::Quotient);
  return {left + " " + operation.str() + " " +
              print(rhs).within(Precedence::Primary),
          Precedence::Quotient};
}

void TermPrinter::printArguments(Term term, Atom::Kind kind,
                                 SmallVectorImpl<std::string> &arguments) {
  const Atom *atom = term->getAtom();
  if (!atom || atom->kind != kind)
    return arguments.push_back(print(term).text);
  for (Term operand : atom->operands)
    printArguments(operand, kind, arguments);
}

/// `difference relation 0`, with no negative summand on either side.
Printed TermPrinter::printComparison(Term difference, StringRef relation,
                                     StringRef mirrored) {
  SmallVector<Summand> left = getSummands(difference), right;
  Integer constant = left.pop_back_val().coefficient;
  for (Summand &summand : left) {
    if (summand.coefficient > 0)
      continue;
    right.push_back({-summand.coefficient, summand.factors});
    summand.coefficient = 0;
  }
  if (right.size() == left.size()) {
    std::swap(left, right);
    relation = mirrored;
    right.push_back({constant, {}});
  } else if (constant > 0 && !right.empty()) {
    left.push_back({constant, {}});
  } else if (constant == -1 && !right.empty() && relation == ">=") {
    relation = ">";
  } else {
    right.push_back({-constant, {}});
  }
  std::string first = printSum(left).within(Precedence::Sum);
  return {first + " " + relation.str() + " " +
              printSum(right).within(Precedence::Sum),
          Precedence::Comparison};
}

Printed TermPrinter::printCondition(const Atom *subject, bool isAsserted) {
  Term first = subject->operands.front();
  if (subject->kind == Atom::IsZero) {
    StringRef relation = isAsserted ? "==" : "!=";
    return printComparison(first, relation, relation);
  }
  if (subject->kind == Atom::IsNatural)
    return printComparison(isAsserted ? first : pool.sub(pool.get(-1), first),
                           ">=", "<=");
  auto parts = llvm::map_to_vector(subject->operands, [&](Term operand) {
    return print(isAsserted ? operand : pool.negate(operand))
        .within(Precedence::Comparison);
  });
  return {llvm::join(parts, isAsserted ? " or " : " and "),
          isAsserted ? Precedence::Or : Precedence::And};
}

Printed TermPrinter::print(const Atom *atom) {
  ArrayRef<Term> operands = atom->operands;
  auto operand = [&](unsigned index, Precedence context) {
    return print(operands[index]).within(context);
  };
  switch (atom->kind) {
  case Atom::FloorDiv:
    return printBinary(operands[0], "//", operands[1]);
  case Atom::Min:
  case Atom::Max: {
    SmallVector<std::string> arguments;
    printArguments(atom->term, atom->kind, arguments);
    return {(atom->kind == Atom::Min ? "min(" : "max(") +
            llvm::join(arguments, ", ") + ")"};
  }
  case Atom::Select: {
    std::string text = operand(1, Precedence::Or);
    text += " if " + operand(0, Precedence::Or);
    return {text + " else " + operand(2, Precedence::Or),
            Precedence::Conditional};
  }
  case Atom::Product: {
    std::string text = operand(0, Precedence::Product);
    return {text + " * " + operand(1, Precedence::Product),
            Precedence::Product};
  }
  case Atom::Wrapped: {
    Term half = pool.get(-Integer(INT64_MIN));
    return print(pool.sub(
        pool.mod(pool.add(operands[0], half), pool.add(half, half)), half));
  }
  default:
    return {getName(atom)};
  }
}

std::string sizes::printTerm(TermPool &pool, Term term, SumStyle style,
                             function_ref<std::string(const Atom *)> getName) {
  TermPrinter printer(pool, getName);
  return style == SumStyle::Factored ? printer.printFactored(term).text
                                     : printer.print(term).text;
}
