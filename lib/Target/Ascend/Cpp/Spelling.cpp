//===- Spelling.cpp - Names, text and numbers in C++ ----------------------===//

#include "Target/Ascend/Cpp/Spelling.h"

#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/NSA/IR/Checks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::ascend;

static std::string spellHex(uint8_t byte) {
  return llvm::utohexstr(byte, /*LowerCase=*/true, /*Width=*/2);
}

std::string ascend::spellIdentifier(StringRef prefix, StringRef name) {
  if (llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return (prefix + "_" + name).str();
  std::string identifier = (prefix + "x_").str();
  for (char c : name)
    identifier += llvm::isAlnum(c) ? std::string(1, c) : "_" + spellHex(c);
  return identifier;
}

std::string ascend::spellBodyName(StringRef function) {
  return spellIdentifier(kBodyPrefix, function);
}

std::string ascend::spellString(StringRef text) {
  std::string literal;
  llvm::raw_string_ostream os(literal);
  os << '"';
  for (char c : text) {
    // Two question marks in a row may start a trigraph.
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?'))
      os << '\\' << c;
    else if (llvm::isPrint(c))
      os << c;
    else
      os << llvm::format("\\%03o", static_cast<uint8_t>(c));
  }
  os << '"';
  return literal;
}

std::string ascend::spellErrorPrefix(Location loc) {
  return spellString(nsa::getErrorPrefix(loc));
}

std::string ascend::spellScalar(TypedAttr value) {
  Type type = value.getType();
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    APInt bits = integer.getValue();
    if (type.isInteger(1))
      return bits.isOne() ? "true" : "false";
    // The negation of a literal cannot give this one.
    if (bits.getSExtValue() == std::numeric_limits<int64_t>::min())
      return "INT64_MIN";
    return llvm::toString(bits, 10, /*Signed=*/!type.isUnsignedInteger());
  }

  APFloat number = cast<FloatAttr>(value).getValue();
  std::string bits =
      "0x" + llvm::utohexstr(number.bitcastToAPInt().getZExtValue()) + "u";
  if (type.getIntOrFloatBitWidth() == 16)
    return bits;
  if (!number.isFinite())
    return "fromBits<" + spellType(type) + ">(" + bits + ")";
  std::string literal;
  llvm::raw_string_ostream(literal) << llvm::format(
      type.isF32() ? "%#.9gf" : "%#.17g", number.convertToDouble());
  return literal;
}

std::string ascend::spellBytes(DenseElementsAttr elements) {
  constexpr int64_t bytesPerLine = 16;
  unsigned size = getElementSize(elements.getElementType());
  std::string literal = "\"";
  int64_t written = 0;
  auto write = [&](const APInt &bits) {
    for (unsigned i = 0; i < size; ++i, ++written) {
      if (written > 0 && written % bytesPerLine == 0)
        literal += "\"\n    \"";
      literal += "\\x" + spellHex(bits.getZExtValue() >> (8 * i));
    }
  };
  if (isa<FloatType>(elements.getElementType()))
    for (const APFloat &number : elements.getValues<APFloat>())
      write(number.bitcastToAPInt());
  else
    llvm::for_each(elements.getValues<APInt>(), write);
  return literal + '"';
}

std::string ascend::spellType(Type type) {
  if (isa<DeviceTensorType>(type))
    return "Tensor";
  if (isa<IntArrayType>(type))
    return "IntArray";
  if (isa<StreamType>(type))
    return "Stream &";
  if (type.isInteger(1))
    return "bool";
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  bool isUnsigned = type.isUnsignedInteger() || isa<FloatType>(type);
  return (isUnsigned ? "uint" : "int") +
         std::to_string(8 * getElementSize(type)) + "_t";
}
