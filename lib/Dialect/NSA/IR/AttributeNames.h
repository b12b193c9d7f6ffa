//===- AttributeNames.h - Refusing a misspelt attribute ---------*- C++ -*-===//
//
// MLIR accepts any name in silence, which would leave the default in force.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_IR_ATTRIBUTENAMES_H
#define LIB_DIALECT_NSA_IR_ATTRIBUTENAMES_H

#include "mlir/IR/Operation.h"

namespace mlir::nsa {

/// Reports that an op has no attribute `name`, and suggests the
/// nearest of `known`.
LogicalResult reportUnknownAttribute(InFlightDiagnostic error, StringRef name,
                                     ArrayRef<StringRef> known);

/// Refuses a discardable attribute without a dialect prefix.
LogicalResult verifyAttributeNames(Operation *op);

/// Is registered in the place of `OpT`, whose generated code would drop unknown
/// keys from the `<{...}>` of the generic syntax.
template <typename OpT>
struct WithCheckedProperties : OpT {
  using OpT::OpT;

  static TypeID resolveTypeID() { return TypeID::get<OpT>(); }

  static LogicalResult
  setPropertiesFromAttr(typename OpT::Properties &properties, Attribute attr,
                        function_ref<InFlightDiagnostic()> emitError) {
    if (auto dictionary = dyn_cast<DictionaryAttr>(attr))
      for (NamedAttribute entry : dictionary)
        if (!llvm::is_contained(OpT::getAttributeNames(),
                                entry.getName().getValue()))
          return reportUnknownAttribute(emitError(), entry.getName(),
                                        OpT::getAttributeNames());
    return OpT::setPropertiesFromAttr(properties, attr, emitError);
  }
};

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_ATTRIBUTENAMES_H
