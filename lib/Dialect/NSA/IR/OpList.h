//===- OpList.h - The ops of the dialect, as types --------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_IR_OPLIST_H
#define LIB_DIALECT_NSA_IR_OPLIST_H

#include "Dialect/NSA/IR/NSAOps.h"

namespace mlir::nsa {

/// Whether `op` is one of our operators, which the back ends lower. A host's op
/// with a shape rule is none.
inline bool isOperator(Operation *op) {
  return isa<ShapeRuleOpInterface>(op) && isa<NSADialect>(op->getDialect());
}

template <template <typename> class Trait, typename... OpTs, typename Visitor>
void forEachOpAmong(Visitor visit) {
  auto visitIfMarked = [&](auto op) {
    if constexpr (decltype(op)::template hasTrait<Trait>())
      visit(op);
  };
  (visitIfMarked(OpTs()), ...);
}

/// Calls `visit` with a null op of each type that has `Trait`. TableGen writes
/// the list, so that a new op needs no entry anywhere.
template <template <typename> class Trait, typename Visitor>
void forEachOpWith(Visitor visit) {
  forEachOpAmong<Trait,
#define GET_OP_LIST
#include "Dialect/NSA/IR/NSAOps.cpp.inc"
                 >(visit);
}

} // namespace mlir::nsa

#endif // LIB_DIALECT_NSA_IR_OPLIST_H
