//===- NSAOps.h - Ops and attributes of the nsa dialect ---------*- C++ -*-===//

#ifndef DIALECT_NSA_IR_NSAOPS_H
#define DIALECT_NSA_IR_NSAOPS_H

#include "Dialect/NSA/IR/NSADialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace mlir::nsa {
// What the ops' rules and lowerings work with. These are no part of the API.
struct AscendSupport;
struct DeviceResult;
class HostCodeBuilder;
class IRShapeEvaluator;
class KernelBuilder;
class KernelEvaluator;
class ShapeEvaluator;
class TensorBuilder;

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): mlir::Op derives from
// a trait, not the op itself.
template <typename OpT>
class HasCPUKernel : public OpTrait::TraitBase<OpT, HasCPUKernel> {};
template <typename OpT>
class Pointwise : public OpTrait::TraitBase<OpT, Pointwise> {};
template <typename OpT>
class RunsOnAscend : public OpTrait::TraitBase<OpT, RunsOnAscend> {};
// NOLINTEND(bugprone-crtp-constructor-accessibility)
} // namespace mlir::nsa

#include "Dialect/NSA/IR/NSAEnums.h.inc"
#include "Dialect/NSA/IR/NSAInterfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/NSA/IR/NSAAttributes.h.inc"

#define GET_OP_CLASSES
#include "Dialect/NSA/IR/NSAOps.h.inc"

#endif // DIALECT_NSA_IR_NSAOPS_H
