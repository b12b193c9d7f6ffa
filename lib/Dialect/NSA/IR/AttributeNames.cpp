//===- AttributeNames.cpp - Refusing a misspelt attribute -----------------===//

#include "Dialect/NSA/IR/AttributeNames.h"

using namespace mlir;

LogicalResult nsa::reportUnknownAttribute(InFlightDiagnostic error,
                                          StringRef name,
                                          ArrayRef<StringRef> known) {
  error << "has no attribute '" << name << "'";
  const StringRef *nearest =
      llvm::min_element(known, [&](StringRef a, StringRef b) {
        return name.edit_distance_insensitive(a) <
               name.edit_distance_insensitive(b);
      });
  if (nearest != known.end())
    error << "; did you mean '" << *nearest << "'?";
  return error;
}

LogicalResult nsa::verifyAttributeNames(Operation *op) {
  for (NamedAttribute attr : op->getRawDictionaryAttrs()) {
    if (attr.getName().getValue().contains('.'))
      continue;
    ArrayRef<StringAttr> known = op->getName().getAttributeNames();
    return reportUnknownAttribute(
        op->emitOpError(), attr.getName(),
        SmallVector<StringRef>(known.begin(), known.end()));
  }
  return success();
}
