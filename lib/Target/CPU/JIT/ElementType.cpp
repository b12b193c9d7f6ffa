//===- ElementType.cpp - Element types of tensors in memory ---------------===//

#include "Target/CPU/JIT/ElementType.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::nsa;

/// A type's usual name comes before its other ones.
static constexpr std::pair<StringLiteral, ElementType> kNamedTypes[] = {
    {"f16", {ElementType::Float, 2}},     {"bf16", {ElementType::BFloat, 2}},
    {"f32", {ElementType::Float, 4}},     {"f64", {ElementType::Float, 8}},
    {"i1", {ElementType::Bool, 1}},       {"i8", {ElementType::Signed, 1}},
    {"i16", {ElementType::Signed, 2}},    {"i32", {ElementType::Signed, 4}},
    {"i64", {ElementType::Signed, 8}},    {"ui8", {ElementType::Unsigned, 1}},
    {"ui16", {ElementType::Unsigned, 2}}, {"ui32", {ElementType::Unsigned, 4}},
    {"ui64", {ElementType::Unsigned, 8}}, {"si8", {ElementType::Signed, 1}},
    {"si16", {ElementType::Signed, 2}},   {"si32", {ElementType::Signed, 4}},
    {"si64", {ElementType::Signed, 8}},   {"index", {ElementType::Signed, 8}}};

std::optional<ElementType> ElementType::get(Kind kind, uint64_t bytes) {
  for (ElementType type : make_second_range(kNamedTypes))
    if (type.kind == kind && type.bytes == bytes)
      return type;
  return std::nullopt;
}

std::optional<ElementType> ElementType::parse(StringRef name) {
  for (auto [candidate, type] : kNamedTypes)
    if (candidate == name)
      return type;
  return std::nullopt;
}

std::string ElementType::listNames() {
  return join(make_first_range(kNamedTypes), ", ");
}

StringRef ElementType::getName() const {
  return find_if(kNamedTypes,
                 [&](const auto &named) { return named.second == *this; })
      ->first;
}

std::string ValueType::str() const {
  std::string text;
  for (int64_t size : shape)
    text += std::to_string(size) + "x";
  return text + element.getName().str();
}

std::optional<int64_t> ValueType::getByteSize() const {
  if (any_of(shape, [](int64_t size) { return size < 0; }))
    return std::nullopt;
  if (is_contained(shape, 0))
    return 0;
  int64_t bytes = element.bytes;
  for (int64_t size : shape)
    if (MulOverflow(bytes, size, bytes))
      return std::nullopt;
  return bytes;
}
