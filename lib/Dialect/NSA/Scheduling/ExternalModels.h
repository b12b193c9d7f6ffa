//===- ExternalModels.h - The three interfaces ------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SCHEDULING_EXTERNALMODELS_H
#define LIB_DIALECT_NSA_SCHEDULING_EXTERNALMODELS_H

#include "Dialect/NSA/IR/OpList.h"

namespace mlir::nsa {

template <template <typename> class Model>
void attachToOperators(MLIRContext &context) {
  forEachOpWith<ShapeRuleOpInterface::Trait>([&](auto prototype) {
    using OpT = decltype(prototype);
    OpT::template attachInterface<Model<OpT>>(context);
  });
}

void registerBufferizableModels(DialectRegistry &registry);
void registerShardingModels(DialectRegistry &registry);
void registerTilingModels(DialectRegistry &registry);

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_SCHEDULING_EXTERNALMODELS_H
