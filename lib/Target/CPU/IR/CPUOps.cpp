//===- CPUOps.cpp - What the CPU's passes tell each other -----------------===//

#include "Target/CPU/IR/CPUOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nsa;

#include "Target/CPU/IR/CPUDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Target/CPU/IR/CPUAttributes.cpp.inc"

#define GET_OP_CLASSES
#include "Target/CPU/IR/CPUOps.cpp.inc"

namespace {
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): an external model
// replaces the defaults that way.
/// A dot only reads its factors.
struct BufferizeDot final
    : bufferization::BufferizableOpInterface::ExternalModel<BufferizeDot,
                                                            cpu::DotOp> {
  using State = bufferization::AnalysisState;

  bool bufferizesToMemoryRead(Operation *, OpOperand &, const State &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &, const State &) const {
    return false;
  }
  bufferization::AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                                     const State &) const {
    return {};
  }
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const bufferization::BufferizationOptions &options,
                          bufferization::BufferizationState &state) const {
    for (OpOperand &factor : op->getOpOperands().take_front(2)) {
      FailureOr<Value> buffer =
          bufferization::getBuffer(rewriter, factor.get(), options, state);
      if (failed(buffer))
        return failure();
      rewriter.modifyOpInPlace(op, [&] { factor.set(*buffer); });
    }
    return success();
  }
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
} // namespace

void cpu::CPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Target/CPU/IR/CPUOps.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Target/CPU/IR/CPUAttributes.cpp.inc"
      >();
  DotOp::attachInterface<BufferizeDot>(*getContext());
}

LogicalResult cpu::CPUDialect::verifyOperationAttribute(Operation *op,
                                                        NamedAttribute attr) {
  auto sites = dyn_cast<ArrayAttr>(attr.getValue());
  if (attr.getName() != SitesAttrHelper::getNameStr() || !sites ||
      !llvm::all_of(sites, llvm::IsaPred<LocationAttr>) ||
      !isa<CallOpInterface>(op))
    return op->emitError("expected only '")
           << SitesAttrHelper::getNameStr()
           << "', a list of locations on a call, but found " << attr.getName();
  return success();
}

LogicalResult cpu::CombineOp::verify() {
  using Kind = vector::CombiningKind;
  Type element = getElementTypeOrSelf(getType());
  bool needsFloats = llvm::is_contained(
      {Kind::MAXIMUMF, Kind::MAXNUMF, Kind::MINIMUMF, Kind::MINNUMF},
      getKind());
  bool takesEither = getKind() == Kind::ADD || getKind() == Kind::MUL;
  if (!element.isSignlessIntOrIndexOrFloat() ||
      (!takesEither && needsFloats != isa<FloatType>(element)))
    return emitOpError("cannot combine values of type ")
           << element << " by '" << stringifyCombiningKind(getKind()) << "'";
  return success();
}

LogicalResult cpu::DotOp::verify() {
  unsigned loops = getLhsMap().getNumDims(), fixed = getPosition().size();
  for (auto [factor, map] :
       {std::pair(getLhs(), getLhsMap()), std::pair(getRhs(), getRhsMap())}) {
    auto type = cast<ShapedType>(factor.getType());
    if (!map.isProjectedPermutation() || map.getNumDims() != loops ||
        map.getNumResults() != type.getRank() || loops <= fixed ||
        !llvm::all_of(llvm::seq(fixed, loops), [map = map](unsigned loop) {
          return map.isFunctionOfDim(loop);
        }))
      return emitOpError("expected maps that pick a loop for each dimension of "
                         "a factor, and name all loops that are summed over");
    Type element = type.getElementType(), sum = getType();
    if (element != sum &&
        !(isa<FloatType>(element) && isa<FloatType>(sum) &&
          element.getIntOrFloatBitWidth() < sum.getIntOrFloatBitWidth()))
      return emitOpError("cannot sum elements of type ")
             << element << " in " << sum;
  }
  return success();
}

void cpu::DotOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &factor : getOperation()->getOpOperands().take_front(2))
    if (isa<MemRefType>(factor.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &factor);
}
