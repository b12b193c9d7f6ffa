//===- Formula.cpp - The text of nsa.sizes and nsa.assume -----------------===//

#include "Dialect/NSA/Shape/Formula.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nsa;

/// A report's formulas are Python, where these cannot name a size.
static constexpr StringLiteral kReservedNames[] = {
    "False",  "None",   "True",     "_",     "and",    "as",
    "assert", "async",  "await",    "break", "class",  "continue",
    "def",    "del",    "elif",     "else",  "except", "finally",
    "for",    "from",   "global",   "if",    "import", "in",
    "is",     "lambda", "nonlocal", "not",   "or",     "pass",
    "raise",  "return", "try",      "while", "with",   "yield"};

static bool isInWord(char letter) {
  return llvm::isAlnum(letter) || letter == '_';
}

namespace {
/// Keeps the first error, after which it sees no more text.
class FormulaParser {
public:
  explicit FormulaParser(StringRef text) : text(text), rest(text) {}

  SmallVector<Formula> parseSizes();
  SmallVector<Comparison, 1> parseComparisons();

  template <typename T>
  llvm::Expected<T> finish(T result) {
    if (!atEnd())
      expected("an operator or the end");
    if (!error.empty())
      return llvm::createStringError(error);
    return result;
  }

private:
  using Step = Formula::Step;

  Formula parseFormula();
  void parseSum();
  void parseProduct();
  void parseFactor();
  void parseWord();
  std::optional<Comparison::Kind> parseRelation();

  bool atEnd() { return (rest = rest.ltrim()).empty(); }
  bool consume(StringRef token) {
    return !atEnd() && rest.consume_front(token);
  }
  void require(StringRef token) {
    if (!consume(token))
      expected("'" + token + "'");
  }
  void expected(const Twine &what);
  StringRef since(const char *start) const {
    return StringRef(start, rest.begin() - start).trim();
  }

  StringRef text, rest;
  SmallVector<Step, 1> steps;
  unsigned depth = 0;
  std::string error;
};
} // namespace

void FormulaParser::expected(const Twine &what) {
  constexpr size_t kShown = 16;
  if (error.empty()) {
    llvm::raw_string_ostream os(error);
    os << "expected " << what << " at column " << text.size() - rest.size() + 1
       << ", but found ";
    if (rest.empty())
      os << "the end";
    else
      (os << "'").write_escaped(rest.take_front(kShown)) << "'";
  }
  rest = rest.take_back(0);
}

void FormulaParser::parseWord() {
  StringRef word = rest.take_while(isInWord);
  int64_t number = 0;
  if (word.empty() || llvm::is_contained(kReservedNames, word))
    return expected("a number, a name or '('");
  if (llvm::isDigit(word.front()) && word.getAsInteger(10, number))
    return expected("a decimal number that fits in 64 bits");
  rest = rest.drop_front(word.size());
  if (llvm::isDigit(word.front()))
    return steps.push_back({Step::Number, number});
  if (word != "min" && word != "max")
    return steps.push_back({Step::Name, 0, word});
  require("(");
  parseSum();
  require(",");
  do {
    parseSum();
    steps.push_back({word == "min" ? Step::Min : Step::Max});
  } while (consume(","));
  require(")");
}

void FormulaParser::parseFactor() {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxFormulaNesting + 1)
    return expected("at most " + Twine(kMaxFormulaNesting) +
                    " levels of nesting");
  if (consume("-")) {
    steps.push_back({Step::Number, 0});
    parseFactor();
    steps.push_back({Step::Sub});
  } else if (consume("(")) {
    parseSum();
    require(")");
  } else {
    parseWord();
  }
}

void FormulaParser::parseProduct() {
  parseFactor();
  while (true) {
    Step::Kind kind = Step::Mul;
    if (consume("//"))
      kind = Step::Div;
    else if (consume("%"))
      kind = Step::Mod;
    else if (!consume("*"))
      return;
    parseFactor();
    steps.push_back({kind});
  }
}

void FormulaParser::parseSum() {
  parseProduct();
  while (true) {
    bool adds = consume("+");
    if (!adds && !consume("-"))
      return;
    parseProduct();
    steps.push_back({adds ? Step::Add : Step::Sub});
  }
}

Formula FormulaParser::parseFormula() {
  const char *start = rest.begin();
  parseSum();
  return {since(start), std::exchange(steps, {})};
}

SmallVector<Formula> FormulaParser::parseSizes() {
  SmallVector<Formula> sizes;
  if (atEnd())
    return sizes;
  do {
    bool isBlank = rest.ltrim().take_while(isInWord) == "_" && consume("_");
    sizes.push_back(isBlank ? Formula() : parseFormula());
  } while (consume(","));
  return sizes;
}

std::optional<Comparison::Kind> FormulaParser::parseRelation() {
  static constexpr std::pair<StringLiteral, Comparison::Kind> kRelations[] = {
      {"==", Comparison::Equal},  {"!=", Comparison::Unequal},
      {"<=", Comparison::AtMost}, {">=", Comparison::AtLeast},
      {"<", Comparison::Less},    {">", Comparison::Greater}};
  for (auto [token, kind] : kRelations)
    if (consume(token))
      return kind;
  return std::nullopt;
}

SmallVector<Comparison, 1> FormulaParser::parseComparisons() {
  SmallVector<Comparison, 1> chain;
  Formula lhs = parseFormula();
  while (std::optional<Comparison::Kind> kind = parseRelation()) {
    Formula rhs = parseFormula();
    chain.push_back({lhs, *kind, rhs, since(lhs.text.begin())});
    lhs = std::move(rhs);
  }
  if (chain.empty())
    expected("a comparison");
  return chain;
}

llvm::Expected<SmallVector<Formula>> nsa::parseSizes(StringRef text) {
  FormulaParser parser(text);
  return parser.finish(parser.parseSizes());
}

llvm::Expected<SmallVector<Comparison, 1>>
nsa::parseComparisons(StringRef text) {
  FormulaParser parser(text);
  return parser.finish(parser.parseComparisons());
}
