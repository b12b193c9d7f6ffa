//===- NSAOps.cpp - Syntax and verification of the operators --------------===//

#include "Dialect/NSA/IR/NSAOps.h"

#include "Dialect/NSA/IR/AttributeNames.h"
#include "Dialect/NSA/IR/Canonicalization.h"
#include "Dialect/NSA/IR/ShapeInterfaces.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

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

static LogicalResult verifyOperator(ShapeRuleOpInterface op) {
  if (failed(verifyAttributeNames(op)))
    return failure();
  if (std::optional<ShapeFault> fault =
          findTypeFault(op, op->getOperandTypes(), op->getResultTypes()))
    return op.emitOpError(fault->message);
  return success();
}

#include "Dialect/NSA/IR/NSAInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/NSA/IR/NSAOps.cpp.inc"
