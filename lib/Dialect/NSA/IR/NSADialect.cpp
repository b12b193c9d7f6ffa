//===- NSADialect.cpp - The nsa dialect -----------------------------------===//

#include "Dialect/NSA/IR/NSADialect.h"

#include "Dialect/NSA/IR/AttributeNames.h"
#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

#include "Dialect/NSA/IR/NSADialect.cpp.inc"
#include "Dialect/NSA/IR/NSAEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/NSA/IR/NSAAttributes.cpp.inc"

namespace {
struct NSAInlinerInterface final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::isLegalToInline;

  bool isLegalToInline(Operation *, Region *, bool,
                       IRMapping &) const override {
    return true;
  }
};
} // namespace

template <typename... OpTs>
static void registerOperations(Dialect &dialect) {
  (RegisteredOperationName::insert<WithCheckedProperties<OpTs>>(dialect), ...);
}

void NSADialect::initialize() {
  registerOperations<
#define GET_OP_LIST
#include "Dialect/NSA/IR/NSAOps.cpp.inc"
      >(*this);
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/NSA/IR/NSAAttributes.cpp.inc"
      >();
  addInterfaces<NSAInlinerInterface>();
  addBytecodeInterface();
}

LogicalResult NSADialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attr) {
  StringRef name = attr.getName();
  if (name == kSharedAttrName)
    return success();
  if (name != kTargetAttrName && name != kOriginAttrName)
    return op->emitError("unknown attribute '")
           << name << "'; expected '" << kTargetAttrName << "', '"
           << kOriginAttrName << "' or '" << kSharedAttrName << "'";

  auto text = dyn_cast<StringAttr>(attr.getValue());
  if (!text)
    return op->emitError("expected '")
           << name << "' to be a string, but found " << attr.getValue();
  if (name == kOriginAttrName)
    return success();
  if (!isa<ModuleOp>(op))
    return op->emitError("expected '")
           << name << "' on a module, but found it on '" << op->getName()
           << "'";
  if (!symbolizeChip(text))
    return op->emitError(describeUnknownChip(text));
  return success();
}

LogicalResult NSADialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned argument,
                                                   NamedAttribute attr) {
  if (attr.getName() != kDonatedAttrName)
    return success();
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!isa<UnitAttr>(attr.getValue()) || !function ||
      !isa<BaseMemRefType, TensorType>(function.getArgumentTypes()[argument]))
    return op->emitError("expected '")
           << kDonatedAttrName
           << "' to have no value and to be on a tensor, but "
           << "found it on argument #" << argument;
  return success();
}

LogicalResult NSADialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                      unsigned result,
                                                      NamedAttribute attr) {
  if (attr.getName() != kDonatedAttrName)
    return success();
  return op->emitError("expected '")
         << kDonatedAttrName << "' on an argument, but found it on result #"
         << result;
}
