//===- OneShot.cpp - Upstream's bufferization, made sound -----------------===//

#include "Target/CPU/Buffers/OneShot.h"

#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Buffers/CopyOnWrite.h"
#include "Target/CPU/Buffers/Donation.h"
#include "mlir/Dialect/Arith/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferViewFlowOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/AllocationOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/BufferViewFlowOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Interfaces/SubsetOpInterface.h"

using namespace mlir;
using namespace mlir::nsa;

void nsa::registerBufferizationModels(DialectRegistry &registry) {
  arith::registerBufferDeallocationOpInterfaceExternalModels(registry);
  arith::registerBufferizableOpInterfaceExternalModels(registry);
  arith::registerBufferViewFlowOpInterfaceExternalModels(registry);
  bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
      registry);
  cf::registerBufferDeallocationOpInterfaceExternalModels(registry);
  cf::registerBufferizableOpInterfaceExternalModels(registry);
  linalg::registerBufferizableOpInterfaceExternalModels(registry);
  linalg::registerSubsetOpInterfaceExternalModels(registry);
  memref::registerAllocationOpInterfaceExternalModels(registry);
  memref::registerBufferViewFlowOpInterfaceExternalModels(registry);
  scf::registerBufferDeallocationOpInterfaceExternalModels(registry);
  scf::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
  tensor::registerSubsetOpInterfaceExternalModels(registry);
}

/// An empty slice may start at the very end of its buffer, as in a concat with
/// an empty operand, but the verifier refuses such a subview.
static void replaceEmptySubview(memref::SubViewOp op) {
  // Folding will show the subview the sizes behind a cast.
  TypedValue<MemRefType> source = op.getSource();
  while (auto cast = source.getDefiningOp<memref::CastOp>()) {
    if (!memref::CastOp::canFoldIntoConsumerOp(cast))
      break;
    source = llvm::cast<TypedValue<MemRefType>>(cast.getSource());
  }
  if (verifyInBoundsSlice(source.getType().getShape(), op.getStaticOffsets(),
                          op.getStaticSizes(), op.getStaticStrides())
          .isValid)
    return;
  CodeBuilder b(op);
  // No element is accessed, so any layout of the right type serves.
  auto orZero = [&](int64_t known) -> OpFoldResult {
    if (ShapedType::isStatic(known))
      return b.getIndexAttr(known);
    return b.index(0);
  };
  auto [strides, offset] = op.getType().getStridesAndOffset();
  llvm::SmallBitVector dropped = op.getDroppedDims();
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped[dim])
      sizes.push_back(size);
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, op.getType(), op.getSource(), orZero(offset), sizes,
      llvm::map_to_vector(strides, orZero)));
  op.erase();
}

/// Upstream takes any dynamic stride for that of a dense buffer, and so casts
/// the first columns of a matrix to one.
static void copyInsteadOfCasting(memref::CastOp op) {
  auto source = dyn_cast<MemRefType>(op.getSource().getType());
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!source || !type || !type.getLayout().isIdentity() ||
      source.getLayout().isIdentity())
    return;
  if (source.areTrailingDimsContiguous(source.getRank()))
    return;
  CodeBuilder b(op);
  Values sizes;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      sizes.push_back(b.createOrFold<memref::DimOp>(op.getSource(), dim));
  Value dense = memref::AllocOp::create(b, type, sizes);
  memref::CopyOp::create(b, op.getSource(), dense);
  op.replaceAllUsesWith(dense);
  op.erase();
}

/// A public function's arguments are its caller's, and an unranked one cannot
/// be copied.
static void protectArguments(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<UnrankedTensorType>(type) ||
        (isa<TensorType>(type) && belongsToCaller(function, index)))
      function.setArgAttr(
          index, bufferization::BufferizationDialect::kWritableAttrName,
          BoolAttr::get(function.getContext(), false));
}

/// A host's own bufferization ends a function so. Upstream's analysis refuses a
/// tensor that may share its buffer, but nothing writes one that is returned.
static void restrictIfReturned(bufferization::ToTensorOp op) {
  if (llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>))
    op.setRestrict(true);
}

/// The operands of terminators that need a copy. The analysis takes a call's
/// results and a loop's carried values for distinct, writable buffers, even if
/// one tensor stands for two of them or a constant for one.
static SmallVector<std::pair<OpOperand *, Value>>
findHiddenAliases(ModuleOp module, bufferization::OneShotAnalysisState &state) {
  DenseSet<StringRef> callees;
  module.walk([&](func::CallOp call) { callees.insert(call.getCallee()); });
  auto mayBeConstant = [&](Value tensor) {
    bool found = false;
    state.applyOnAliases(tensor, [&](Value alias) {
      found |= isa<OpResult>(alias) && !state.isWritable(alias);
    });
    return found;
  };

  SmallVector<std::pair<OpOperand *, Value>> shared;
  module.walk([&](Operation *op) {
    auto function = dyn_cast_if_present<func::FuncOp>(op->getParentOp());
    bool returns =
        isa<func::ReturnOp>(op) && callees.contains(function.getName());
    bool carries = isa<scf::YieldOp, scf::ConditionOp>(op) &&
                   isa<scf::ForOp, scf::WhileOp>(op->getParentOp());
    if (!returns && !carries)
      return;
    Values earlier;
    for (OpOperand &operand : op->getOpOperands()) {
      Value tensor = operand.get();
      if (!isa<RankedTensorType>(tensor.getType()))
        continue;
      auto isAlias = [&](Value other) {
        return state.areAliasingBufferizedValues(tensor, other);
      };
      if (llvm::any_of(earlier, isAlias) || (returns && mayBeConstant(tensor)))
        shared.emplace_back(&operand, tensor);
      earlier.push_back(tensor);
    }
  });
  return shared;
}

/// The sources of `tensor.parallel_insert_slice` that need a copy. They stand
/// in a graph region, where the analysis takes every read to come before every
/// write. But they become copies that run in order.
static SmallVector<std::pair<OpOperand *, Value>>
findOverwrittenSources(ModuleOp module,
                       bufferization::OneShotAnalysisState &state) {
  auto areEquivalent = [&](Value a, Value b) {
    return state.areEquivalentBufferizedValues(a, b);
  };
  SmallVector<std::pair<OpOperand *, Value>> overwritten;
  module.walk([&](scf::InParallelOp terminator) {
    Values written;
    for (auto insert :
         terminator.getBody()->getOps<tensor::ParallelInsertSliceOp>()) {
      OpOperand &source = insert.getSourceMutable();
      auto isAliasOf = [&](Value tensor) {
        return [&, tensor](Value other) {
          return state.areAliasingBufferizedValues(tensor, other);
        };
      };
      // A tile that was computed in its own place is not copied at all.
      auto isOwnPlace = [&](Value tensor) {
        return cast<SubsetInsertionOpInterface>(*insert).isEquivalentSubset(
            tensor, areEquivalent);
      };
      Values others = llvm::filter_to_vector(
          state.findValueInReverseUseDefChain(&source, isOwnPlace),
          std::not_fn(isOwnPlace));
      if (llvm::any_of(written, isAliasOf(source.get())) ||
          llvm::any_of(others, isAliasOf(insert.getDest())))
        overwritten.emplace_back(&source, source.get());
      written.push_back(insert.getDest());
    }
  });
  return overwritten;
}

static bufferization::OneShotBufferizationOptions getOneShotOptions() {
  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  // By default a tensor.empty that a branch yields would get a dynamic
  // layout, and be copied when it is returned.
  options.unknownTypeConverterFn =
      [](TensorType type, Attribute space,
         const bufferization::BufferizationOptions &) {
        return bufferization::getMemRefTypeWithStaticIdentityLayout(type,
                                                                    space);
      };
  return options;
}

LogicalResult nsa::runOneShotBufferize(ModuleOp module, bool copiesOnWrite) {
  module.walk(protectArguments);
  module.walk(restrictIfReturned);
  bufferization::OneShotBufferizationOptions options = getOneShotOptions();
  bufferization::OneShotAnalysisState analysis(module, options);
  if (failed(bufferization::analyzeModuleOp(module, analysis)))
    return failure();

  SmallVector<std::pair<func::FuncOp, unsigned>> written;
  for (auto function : module.getOps<func::FuncOp>())
    if (copiesOnWrite && !function.isExternal())
      for (BlockArgument argument : function.getArguments())
        if (isa<RankedTensorType>(argument.getType()) &&
            analysis.isValueWritten(argument))
          written.emplace_back(function, argument.getArgNumber());

  auto missedCopies = findHiddenAliases(module, analysis);
  missedCopies.append(findOverwrittenSources(module, analysis));
  bufferization::BufferizationState state;
  if (failed(bufferization::insertTensorCopies(module, analysis, state)))
    return failure();
  for (auto [operand, tensor] : missedCopies) {
    Operation *user = operand->getOwner();
    CodeBuilder b(isa<scf::InParallelOp>(user->getParentOp())
                      ? user->getParentOp()
                      : user);
    if (operand->get() == tensor)
      operand->set(bufferization::AllocTensorOp::create(
          b, cast<RankedTensorType>(tensor.getType()), ValueRange(), tensor));
  }
  if (failed(bufferization::bufferizeModuleOp(module, options, state)))
    return failure();

  for (auto [function, argument] : written)
    copyUnlessUnique(function.getArgument(argument));
  module.walk(copyInsteadOfCasting);
  module.walk(replaceEmptySubview);
  return success();
}
