//===- NSADialect.cpp - The nsa dialect -----------------------------------===//

#include "Dialect/NSA/IR/NSADialect.h"

#include "Dialect/NSA/IR/AttributeNames.h"
#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Shape/Declaration.h"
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

static LogicalResult verifyDeclaredSizes(Operation *op, StringRef name) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return op->emitError("expected '")
           << name << "' on a function, but found it on '" << op->getName()
           << "'";
  FailureOr<SizeDeclaration> declaration = SizeDeclaration::read(function);
  if (failed(declaration))
    return failure();
  return declaration->verify(function.getArgumentTypes(), op->getLoc());
}

static LogicalResult verifyProof(Operation *op, NamedAttribute attr) {
  auto messages = dyn_cast<ArrayAttr>(attr.getValue());
  if (attr.getName() == NSADialect::kProvenAttrName
          ? isa<UnitAttr>(attr.getValue()) ||
                (messages && llvm::all_of(messages, llvm::IsaPred<StringAttr>))
          : isa<DenseI32ArrayAttr>(attr.getValue()))
    return success();
  return op->emitError("expected '")
         << attr.getName().getValue()
         << "' as --nsa-emit-checks writes it, but found " << attr.getValue();
}

LogicalResult NSADialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attr) {
  StringRef name = attr.getName();
  if (name == kSharedAttrName || name == kSolvedAttrName)
    return success();
  if (name == kAssumeAttrName)
    return verifyDeclaredSizes(op, name);
  if (name == kProvenAttrName || name == kEqualAttrName)
    return verifyProof(op, attr);
  if (name == kSizesAttrName || name == kDonatedAttrName)
    return op->emitError("expected '")
           << name << "' on an argument, but found it on '" << op->getName()
           << "'";
  if (name != kTargetAttrName && name != kOriginAttrName)
    return op->emitError("unknown attribute '")
           << name << "'; expected '" << kTargetAttrName << "', '"
           << kOriginAttrName << "', '" << kSharedAttrName << "' or '"
           << kAssumeAttrName << "'";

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
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (attr.getName() == kSizesAttrName) {
    // The first argument that has sizes verifies those of all.
    for (unsigned earlier = argument; function && earlier-- > 0;)
      if (function.getArgAttr(earlier, kSizesAttrName))
        return success();
    return verifyDeclaredSizes(op, kSizesAttrName);
  }
  if (attr.getName() != kDonatedAttrName)
    return success();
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
  if (attr.getName() != kDonatedAttrName && attr.getName() != kSizesAttrName)
    return success();
  return op->emitError("expected '")
         << attr.getName().getValue()
         << "' on an argument, but found it on result #" << result;
}
