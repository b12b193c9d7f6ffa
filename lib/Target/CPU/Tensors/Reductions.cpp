//===- Reductions.cpp - Reductions as loops in parallel ops ---------------===//

#include "Target/CPU/Tensors/Reductions.h"

#include "Conversion/NSAToLinalg/TensorBuilder.h"
#include "Support/Elements.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Tensors/Payload.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

/// The fewest terms that are worth a partial sum, and the most partial sums.
static constexpr int64_t kTermsPerPart = 1 << 18, kMaxParts = 256;

Value nsa::getFillValue(Value tensor) {
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  if (!fill || fill.value().getType() != getElementTypeOrSelf(tensor))
    return nullptr;
  return fill.value();
}

namespace {
class ReductionNester {
public:
  explicit ReductionNester(linalg::LinalgOp op) : op(op), b(op) {
    op.getParallelDims(parallelLoops);
    op.getReductionDims(reductionLoops);
    for (const Range &range : op.createLoopRanges(b, op.getLoc()))
      extents.push_back(b.index(range.size));
  }

  /// `outermost`, if given, fixes the position in loop 0.
  ValueRange nest(ValueRange outputs, Value outermost = nullptr);
  Value splitOutermostLoop();

private:
  Value addParts(Value parts);

  linalg::LinalgOp op;
  CodeBuilder b;
  SmallVector<unsigned> parallelLoops, reductionLoops;
  SmallVector<Value> extents;
};
} // namespace

ValueRange ReductionNester::nest(ValueRange outputs, Value outermost) {
  SmallVector<Value> position(extents.size());
  position.front() = outermost;
  ArrayRef<unsigned> inner =
      ArrayRef(reductionLoops).drop_front(outermost ? 1 : 0);
  SmallVector<Value> zeros(inner.size(), b.index(0));
  SmallVector<Value> ones(inner.size(), b.index(1));
  auto ends =
      llvm::map_to_vector(inner, [&](unsigned loop) { return extents[loop]; });

  auto buildBody = [&](OpBuilder &, Location loc, ValueRange elements) {
    for (auto [index, loop] : llvm::enumerate(parallelLoops))
      position[loop] = linalg::IndexOp::create(b, index);
    IRMapping mapping;
    readInputs(b, op, position, mapping);
    SmallVector<Value> initial(elements);
    for (auto [value, output] : llvm::zip_equal(initial, outputs))
      if (Value filled = getFillValue(output))
        value = filled;
    auto buildTerm = [&](OpBuilder &, Location, ValueRange indices,
                         ValueRange accumulators) -> scf::ValueVector {
      for (auto [loop, index] : llvm::zip_equal(inner, indices))
        position[loop] = index;
      mapping.map(op.getRegionOutputArgs(), accumulators);
      return buildPayload(b, op, position, mapping);
    };
    linalg::YieldOp::create(
        b, scf::buildLoopNest(b, loc, zeros, ends, ones, initial, buildTerm)
               .results);
  };
  SmallVector<AffineMap> maps;
  for (OpOperand &output : op.getDpsInitsMutable())
    maps.push_back(compressUnusedDims(op.getMatchingIndexingMap(&output)));
  SmallVector<utils::IteratorType> iterators(parallelLoops.size(),
                                             utils::IteratorType::parallel);
  return linalg::GenericOp::create(b, outputs.getTypes(), ValueRange(), outputs,
                                   maps, iterators, buildBody)
      .getResults();
}

Value ReductionNester::splitOutermostLoop() {
  Value terms = b.product(extents);
  Value count = b.min(b.div(terms, b.index(kTermsPerPart)), b.index(kMaxParts));
  count = b.max(b.min(count, extents.front()), b.index(1));

  Value output = op.getDpsInits().front();
  auto type = cast<RankedTensorType>(output.getType());
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), output);
  sizes.insert(sizes.begin(), getAsOpFoldResult(count));
  Value parts = tensor::EmptyOp::create(b, sizes, type.getElementType());
  Value zero =
      arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType()));

  auto buildPart = [&](OpBuilder &, Location, ValueRange arguments) {
    Value part = arguments[0], all = arguments[1];
    SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
    SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
    offsets.front() = part;
    sizes.front() = b.getIndexAttr(1);
    Value sum =
        tensor::ExtractSliceOp::create(b, type, all, offsets, sizes, strides);
    sum = linalg::FillOp::create(b, zero, sum).getResult(0);

    Value one = b.index(1);
    Value begin = b.div(b.mul(part, extents.front()), count);
    Value end = b.div(b.mul(b.add(part, one), extents.front()), count);
    auto addTerms = [&](OpBuilder &, Location, Value index, ValueRange sum) {
      scf::YieldOp::create(b, nest(sum, index));
    };
    sum = scf::ForOp::create(b, begin, end, one, sum, addTerms).getResult(0);
    b.setInsertionPointToStart(scf::InParallelOp::create(b).getBody());
    tensor::ParallelInsertSliceOp::create(b, sum, all, offsets, sizes, strides);
  };
  parts = scf::ForallOp::create(b, getAsOpFoldResult(count), parts,
                                std::nullopt, buildPart)
              .getResult(0);
  return addParts(parts);
}

Value ReductionNester::addParts(Value parts) {
  auto add = [](OpBuilder &builder, Location loc, ValueRange pair) {
    Value sum = arith::AddFOp::create(builder, loc, pair[1], pair[0]);
    linalg::YieldOp::create(builder, loc, sum);
  };
  auto reduce = linalg::ReduceOp::create(b, parts, op.getDpsInits(),
                                         ArrayRef<int64_t>{0}, add);
  Value total = ReductionNester(reduce).nest(reduce.getInits()).front();
  reduce.erase();
  return total;
}

bool nsa::isNestableReduction(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumReductionLoops() == 0)
    return false;
  SmallVector<unsigned> loops;
  op.getParallelDims(loops);
  return llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    return map.isProjectedPermutation() &&
           map.getNumResults() == loops.size() &&
           llvm::all_of(
               loops, [&](unsigned loop) { return map.isFunctionOfDim(loop); });
  });
}

/// Marks the op that updates `output`, if it is a sum, a maximum or the like.
/// A reduction's loops have no order, which an `scf.for` would give them.
static cpu::CombineOp markCombiner(linalg::LinalgOp op, unsigned output) {
  Value total = op.getRegionOutputArgs()[output];
  Operation *combiner =
      op.getBlock()->getTerminator()->getOperand(output).getDefiningOp();
  if (!combiner || !total.hasOneUse() || *total.user_begin() != combiner ||
      !combiner->hasOneUse() || !total.getType().isIntOrIndexOrFloat())
    return nullptr;
  std::optional<vector::CombiningKind> kind =
      linalg::getCombinerOpKind(combiner);
  if (!kind)
    return nullptr;
  CodeBuilder b(combiner);
  Value term = combiner->getOperand(combiner->getOperand(0) == total ? 1 : 0);
  auto combine = cpu::CombineOp::create(b, *kind, total, term);
  combiner->replaceAllUsesWith(combine);
  combiner->erase();
  return combine;
}

/// Reduces `output` in f32. A 16-bit sum would soon stop growing.
static void widenOutput(linalg::LinalgOp op, unsigned output,
                        cpu::CombineOp combine) {
  TensorBuilder b(op);
  Type narrow = combine.getType(), wide = b.getF32Type();
  OpOperand *init = op.getDpsInitOperand(output);
  init->set(b.convertFloats(init->get(), wide));
  op.getRegionOutputArgs()[output].setType(wide);
  b.setInsertionPoint(combine);
  combine.getTermMutable().set(b.convertFloat(combine.getTerm(), wide));
  combine.getResult().setType(wide);

  Value result = op->getResult(output);
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  Type declared = result.getType();
  result.setType(init->get().getType());
  b.setInsertionPointAfter(op);
  Value rounded = b.castTensor(b.convertFloats(result, narrow), declared);
  for (OpOperand *use : uses)
    use->set(rounded);
}

Value nsa::sumInParts(linalg::LinalgOp op) {
  Value total = ReductionNester(op).splitOutermostLoop();
  op->getResult(0).replaceAllUsesWith(total);
  op.erase();
  return total;
}

/// Whether `op` is a sum that walks large inputs in order only while its first
/// loop stays outermost.
static bool isLongColumnSum(linalg::LinalgOp op, cpu::CombineOp combine) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  return combine && combine.getKind() == vector::CombiningKind::ADD &&
         isa<FloatType>(combine.getType()) && op.getNumDpsInits() == 1 &&
         op.getNumParallelLoops() != 0 &&
         op.getIteratorTypesArray().front() == utils::IteratorType::reduction &&
         (ShapedType::isDynamicShape(extents) ||
          countElements(extents) >= 2 * kTermsPerPart);
}

void nsa::nestReduction(linalg::LinalgOp op) {
  if (!isNestableReduction(op))
    return;
  cpu::CombineOp combine;
  for (unsigned output = 0; output < op.getNumDpsInits(); ++output) {
    combine = markCombiner(op, output);
    if (combine && isa<Float16Type, BFloat16Type>(combine.getType()))
      widenOutput(op, output, combine);
  }
  if (isLongColumnSum(op, combine))
    return (void)sumInParts(op);
  op->replaceAllUsesWith(ReductionNester(op).nest(op.getDpsInits()));
  op.erase();
}
