//===- NSAOps.cpp - Syntax and verification of the operators --------------===//

#include "Dialect/NSA/IR/NSAOps.h"

#include "Dialect/NSA/IR/AttributeNames.h"
#include "Dialect/NSA/IR/Canonicalization.h"
#include "Dialect/NSA/IR/ShapeInterfaces.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

#include <charconv>

using namespace mlir;
using namespace mlir::nsa;

/// An enum attribute as a bare keyword. The default printer would put a space
/// after the parenthesis before it.
template <typename AttrT>
static void printKeyword(OpAsmPrinter &printer, Operation *, AttrT attr) {
  printer << stringifyEnum(attr.getValue());
}

template <typename AttrT>
static ParseResult parseKeyword(OpAsmParser &parser, AttrT &attr) {
  using EnumT = decltype(attr.getValue());
  FailureOr<EnumT> value = FieldParser<EnumT, EnumT>::parse(parser);
  if (failed(value))
    return failure();
  attr = AttrT::get(parser.getContext(), *value);
  return success();
}

/// A float in the fewest digits that read back as it, with the point that
/// MLIR's lexer needs.
static void printNumber(OpAsmPrinter &printer, Operation *, FloatAttr attr) {
  char digits[32];
  char *end =
      std::to_chars(digits, std::end(digits), attr.getValueAsDouble()).ptr;
  auto [mantissa, exponent] = StringRef(digits, end - digits).split('e');
  printer << mantissa << (mantissa.contains('.') ? "" : ".0")
          << (exponent.empty() ? "" : "e") << exponent;
}

/// MLIR would refuse `1` for a float.
static ParseResult parseNumber(OpAsmParser &parser, FloatAttr &attr) {
  SMLoc loc = parser.getCurrentLocation();
  Attribute number;
  if (parser.parseAttribute(number))
    return failure();
  if (auto integer = dyn_cast<IntegerAttr>(number))
    attr = parser.getBuilder().getF64FloatAttr(
        integer.getValue().signedRoundToDouble());
  else if (auto real = dyn_cast<FloatAttr>(number))
    attr = parser.getBuilder().getF64FloatAttr(real.getValueAsDouble());
  else
    return parser.emitError(loc, "expected a number, but found ") << number;
  return success();
}

#include "Dialect/NSA/IR/NSAInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/NSA/IR/NSAOps.cpp.inc"
