//===- InlineValue.cpp - Values such as 2x3xf32=0.5 -----------------------===//

#include "nsa-run/InlineValue.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <cstring>
#include <random>

using namespace llvm;
using namespace mlir;
using namespace mlir::nsa;

Expected<ValueType> nsa::parseValueType(StringRef text) {
  text = text.trim();
  if (text.starts_with("tensor<") && text.consume_back(">"))
    text = text.split('<').second.trim();

  SmallVector<int64_t> shape;
  while (!text.empty() && !isAlpha(text.front())) {
    auto [digits, rest] = text.split('x');
    int64_t size = 0;
    if (digits.trim().getAsInteger(10, size) || size < 0)
      return createStringError("'" + digits +
                               "' is not a size from 0 to 2^63 - 1");
    shape.push_back(size);
    text = rest.ltrim();
  }
  std::optional<ElementType> element = ElementType::parse(text);
  if (!element)
    return createStringError((text.empty()
                                  ? Twine("the element type is missing")
                                  : "'" + text + "' is not an element type") +
                             "; the types are " + ElementType::listNames());
  ValueType type{*element, std::move(shape)};
  if (Error error = checkLimits(type))
    return error;
  return type;
}

static Expected<Number> parseNumber(StringRef word, ElementType element) {
  if (element.kind == ElementType::Bool &&
      (word.equals_insensitive("true") || word.equals_insensitive("false")))
    return word.equals_insensitive("true");

  std::string text = word.str();
  char *end = nullptr;
  Number value = element.isFloat() ? std::strtod(text.c_str(), &end)
                                   : std::strtold(text.c_str(), &end);
  // MLIR reads a hexadecimal float as its bits, and C as its value.
  if (end != text.c_str() + text.size() ||
      (element.isFloat() && word.contains_insensitive('x')))
    return createStringError("'" + word + "' is not a decimal number");
  bool overflows = element.isFloat() && std::isinf(roundTo(element, value)) &&
                   !word.contains_insensitive("inf");
  if (overflows || !canHold(element, value))
    return createStringError(element.getName() + " cannot hold " + word);
  return value;
}

/// Commas or spaces separate numbers. Brackets, as results are printed with,
/// count as spaces.
static Expected<SmallVector<Number>> parseNumbers(StringRef text,
                                                  ElementType element) {
  SmallVector<StringRef> fields, words;
  text.split(fields, ',');
  for (auto [position, field] : enumerate(fields)) {
    size_t before = words.size();
    SplitString(field, words, " \t\r\n[]");
    if (words.size() == before && position + 1 != fields.size())
      return createStringError("a number is missing before comma " +
                               Twine(position + 1));
  }
  SmallVector<Number> numbers;
  for (StringRef word : words) {
    Expected<Number> number = parseNumber(word, element);
    if (!number)
      return number.takeError();
    numbers.push_back(*number);
  }
  return numbers;
}

/// Floats are uniform from -1 to 1, and integers from 0 to 9.
static void fillRandomly(Tensor &tensor, uint64_t seed) {
  std::mt19937_64 generator(seed);
  ElementType element = tensor.getElement();
  unsigned choices = element.kind == ElementType::Bool ? 2 : 10;
  for (size_t index = 0, end = tensor.size(); index < end; ++index)
    tensor.set(index, element.isFloat() ? int64_t(generator()) * 0x1p-63
                                        : generator() % choices);
}

static void fillWith(Tensor &tensor, Number value) {
  MutableArrayRef<char> bytes = tensor.getBytes();
  if (bytes.empty())
    return;
  tensor.set(0, value);
  for (size_t done = tensor.getElement().bytes; done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], &bytes[0], std::min(done, bytes.size() - done));
}

Expected<Tensor> nsa::parseInlineValue(StringRef text, uint64_t seed) {
  auto [typeText, elements] = text.split('=');
  Expected<ValueType> type = parseValueType(typeText);
  if (!type)
    return type.takeError();
  Expected<Tensor> tensor = Tensor::allocate(*type);
  if (!tensor)
    return tensor;
  if (elements.trim() == "random") {
    fillRandomly(*tensor, seed);
    return tensor;
  }

  auto numbers = parseNumbers(elements, type->element);
  if (!numbers)
    return numbers.takeError();
  if (numbers->size() == 1) {
    fillWith(*tensor, numbers->front());
    return tensor;
  }
  if (numbers->size() != tensor->size())
    return createStringError("found " + Twine(numbers->size()) +
                             " numbers, but " + type->str() + " needs " +
                             Twine(tensor->size()) + ", or one for all");
  for (auto [index, number] : enumerate(*numbers))
    tensor->set(index, number);
  return tensor;
}
