//===- BufferizableModel.cpp - BufferizableOpInterface for the operators --===//
//
// The analysis sees each op whole: it reads its operands, and either allocates
// its results or updates one operand. There are no nsa ops on buffers, so an op
// then becomes its definition, bufferized by itself.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NSAToLinalg/OperatorLowering.h"
#include "Dialect/NSA/Conversion/Passes.h"
#include "Dialect/NSA/Scheduling/ExternalModels.h"
#include "Dialect/NSA/Shape/Axes.h"
#include "Dialect/NSA/Shape/FillDiagonal.h"
#include "Dialect/NSA/Transforms/EmitChecks.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::nsa;

static FailureOr<BufferLikeType>
getResultBufferType(Value result, const BufferizationOptions &options,
                    const BufferizationState &state,
                    SmallVector<Value> &stack) {
  auto type = cast<TensorType>(result.getType());
  OpOperand *updated = getUpdatedOperand(result.getDefiningOp());
  if (!updated) {
    std::optional<Attribute> space = options.defaultMemorySpaceFn(type);
    if (!space)
      return result.getDefiningOp()->emitOpError("has no memory space");
    return cast<BufferLikeType>(
        getMemRefTypeWithStaticIdentityLayout(type, *space));
  }
  FailureOr<BufferLikeType> given =
      getBufferType(updated->get(), options, state, stack);
  if (failed(given))
    return failure();
  auto buffer = cast<BaseMemRefType>(*given);
  if (!type.hasRank() || !buffer.hasRank())
    return cast<BufferLikeType>(
        getMemRefTypeWithFullyDynamicLayout(type, buffer.getMemorySpace()));
  return cast<BufferLikeType>(buffer.clone(type.getShape()));
}

/// The definition gives a new tensor. This touches the diagonal alone.
static void storeDiagonal(FillDiagonalV2Op op) {
  IRRewriter rewriter(op);
  TensorBuilder b(op.getLoc(), rewriter);
  IRShapeEvaluator sizes(b, op, /*emitsChecks=*/true);
  replaceOperator(rewriter, op, b, sizes, [&] {
    Shape shape = sizes.getResultShape();
    Value value = b.extractOnlyElement(op.getValue());
    Size count = getDiagonal(sizes, shape, op.getWrap()).count;
    auto store = [&](Value entry, ValueRange x) -> Values {
      Values position(shape.size(), entry);
      if (op.getWrap() && shape.size() == 2) {
        // One row stays untouched after each run through the columns.
        Value columns = b.max(shape[1], 1);
        position = {b.add(entry, b.div(entry, columns)), b.rem(entry, columns)};
      }
      return {tensor::InsertOp::create(b, value, x[0], position)};
    };
    return b.loop(0, count, op.getX(), store);
  });
}

/// Upstream copies a slice that was updated in place onto itself.
static void eraseSelfCopy(memref::CopyOp op) {
  auto from = op.getSource().getDefiningOp<memref::SubViewOp>();
  auto to = op.getTarget().getDefiningOp<memref::SubViewOp>();
  if (from && to &&
      OperationEquivalence::isEquivalentTo(
          from, to, OperationEquivalence::IgnoreLocations))
    op.erase();
}

/// Fills `scope` with the definition of `op` on `buffers`, and bufferizes that.
/// It then yields the buffers of the results that are new.
static LogicalResult bufferizeDefinition(Operation *op, ValueRange buffers,
                                         scf::ExecuteRegionOp scope,
                                         const BufferizationOptions &host,
                                         BufferizationState &state) {
  CodeBuilder b(op);
  b.createBlock(&scope.getRegion());
  OpOperand *updated = getUpdatedOperand(op);
  Values tensors(buffers);
  for (auto [operand, value] : llvm::zip_equal(op->getOpOperands(), tensors))
    if (isa<TensorType>(operand.get().getType()))
      value = ToTensorOp::create(b, operand.get().getType(), value,
                                 /*restrict=*/true,
                                 /*writable=*/&operand == updated);
  Operation *copy = b.clone(*op);
  copy->setOperands(tensors);
  // Unless a result is a new buffer already, the analysis copies it to one.
  Values results;
  if (!updated)
    for (auto [result, type] :
         llvm::zip_equal(copy->getResults(), scope.getResultTypes()))
      results.push_back(ToBufferOp::create(b, type, result));
  scf::YieldOp::create(b, results);

  if (auto fill = dyn_cast<FillDiagonalV2Op>(copy))
    storeDiagonal(fill);
  lowerExpectations(scope);
  RewritePatternSet patterns(op->getContext());
  populateNSAToLinalgPatterns(patterns);
  walkAndApplyPatterns(scope, std::move(patterns));

  OneShotBufferizationOptions options;
  options.allocationFn = host.allocationFn;
  options.bufferAlignment = host.bufferAlignment;
  options.defaultMemorySpaceFn = host.defaultMemorySpaceFn;
  options.memCpyFn = host.memCpyFn;
  options.allowReturnAllocsFromLoops = true;
  if (failed(runOneShotBufferize(scope, options, state)))
    return failure();
  scope.walk(eraseSelfCopy);
  return success();
}

static LogicalResult bufferizeOperator(Operation *op, RewriterBase &rewriter,
                                       const BufferizationOptions &options,
                                       BufferizationState &state) {
  if (isa<ShapeRuleOpInterface>(op) && !getAxes(op))
    return op->emitOpError("cannot be bufferized with an unranked operand or "
                           "result; run --nsa-infer-shapes first");
  Values buffers;
  for (Value operand : op->getOperands()) {
    FailureOr<Value> buffer = operand;
    if (isa<TensorType>(operand.getType()))
      buffer = getBuffer(rewriter, operand, options, state);
    if (failed(buffer))
      return failure();
    buffers.push_back(*buffer);
  }
  SmallVector<Type> types;
  for (Value result : op->getResults()) {
    FailureOr<BufferLikeType> type = getBufferType(result, options, state);
    if (failed(type))
      return failure();
    types.push_back(*type);
  }

  // The host's rewriter hears only of the finished code.
  OpOperand *updated = getUpdatedOperand(op);
  CodeBuilder unheard(op);
  OwningOpRef<scf::ExecuteRegionOp> scope = scf::ExecuteRegionOp::create(
      unheard, updated ? TypeRange() : TypeRange(types));
  if (failed(bufferizeDefinition(op, buffers, *scope, options, state)))
    return failure();
  Block &body = scope->getRegion().front();
  IRMapping copies;
  for (Operation &inner : body.without_terminator())
    rewriter.clone(inner, copies);
  Values results = llvm::map_to_vector(
      body.getTerminator()->getOperands(),
      [&](Value result) { return copies.lookupOrDefault(result); });
  if (updated)
    results.push_back(rewriter.createOrFold<memref::CastOp>(
        op->getLoc(), types.front(), buffers[updated->getOperandNumber()]));
  replaceOpWithBufferizedValues(rewriter, op, results);
  return success();
}

namespace {
template <typename OpT>
struct BufferizableModel final
    : BufferizableOpInterface::ExternalModel<BufferizableModel<OpT>, OpT> {
  bool bufferizesToAllocation(Operation *op, Value) const {
    return !getUpdatedOperand(op);
  }

  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *op, OpOperand &operand,
                               const AnalysisState &) const {
    return &operand == getUpdatedOperand(op);
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &) const {
    if (&operand != getUpdatedOperand(op))
      return {};
    return {{op->getResult(0), BufferRelation::Equivalent}};
  }

  FailureOr<BufferLikeType> getBufferType(Operation *, Value result,
                                          const BufferizationOptions &options,
                                          const BufferizationState &state,
                                          SmallVector<Value> &stack) const {
    return getResultBufferType(result, options, state, stack);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    return bufferizeOperator(op, rewriter, options, state);
  }
};
} // namespace

void nsa::registerBufferizableModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, NSADialect *,
                            BufferizationDialect *) {
    context->loadDialect<cf::ControlFlowDialect, linalg::LinalgDialect,
                         math::MathDialect>();
    attachToOperators<BufferizableModel>(*context);
    ExpectSizesOp::attachInterface<BufferizableModel<ExpectSizesOp>>(*context);
  });
}
