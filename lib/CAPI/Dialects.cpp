//===- Dialects.cpp - C API for our dialects ------------------------------===//

#include "Dialect/NSA/CAPI/Dialects.h"

#include "Dialect/Ascend/IR/AscendDialect.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Registration.h"
#include "mlir/CAPI/Registration.h"

using namespace mlir;
using namespace mlir::nsa;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(NSA, nsa, NSADialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Ascend, ascend, ascend::AscendDialect)

void nsaRegisterDialects(MlirDialectRegistry registry) {
  registerNSADialects(*unwrap(registry));
}

void nsaRegisterPasses() { registerNSAPasses(); }

void nsaRegisterPipelines() { registerNSAPipelines(); }

template <typename Attr, typename Enum>
static MlirAttribute getEnumAttr(MlirContext context,
                                 std::optional<Enum> value) {
  unwrap(context)->loadDialect<NSADialect>();
  return wrap(value ? Attr::get(unwrap(context), *value) : Attribute());
}

#define DEFINE_ENUM_ATTRIBUTE(Name)                                            \
  bool nsaAttributeIsA##Name(MlirAttribute attribute) {                        \
    return isa_and_present<Name##Attr>(unwrap(attribute));                     \
  }                                                                            \
  MlirAttribute nsa##Name##AttrGet(MlirContext context, NSA##Name value) {     \
    return getEnumAttr<Name##Attr>(context, symbolize##Name(value));           \
  }                                                                            \
  NSA##Name nsa##Name##AttrGetValue(MlirAttribute attribute) {                 \
    return NSA##Name(cast<Name##Attr>(unwrap(attribute)).getValue());          \
  }

DEFINE_ENUM_ATTRIBUTE(SeqLenType)
DEFINE_ENUM_ATTRIBUTE(Layout)
DEFINE_ENUM_ATTRIBUTE(Approximate)
DEFINE_ENUM_ATTRIBUTE(Scores)
