//===- Outline.cpp - One function for each distinct kernel ----------------===//

#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Support/Nesting.h"
#include "Target/CPU/Buffers/Donation.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/Tensors/KernelGroup.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUOUTLINEPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// An operand of the op that gives `tensor`, which has the same sizes, or null.
static Value getSameShapedOperand(Value tensor) {
  if (auto style = tensor.getDefiningOp<DestinationStyleOpInterface>())
    return style.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    return cast.getSource();
  Operation *op = tensor.getDefiningOp();
  bool isElementwise = op && op->hasTrait<OpTrait::Elementwise>() &&
                       op->getNumOperands() != 0 && !onlyPassesTensors(op);
  return isElementwise ? op->getOperand(0) : nullptr;
}

/// Reads a size where it comes from. Read from a result, it would keep that
/// result's producer from fusing.
static void resolveSize(tensor::DimOp op) {
  std::optional<int64_t> dim = op.getConstantIndex();
  auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  if (!dim || !type || *dim < 0 || *dim >= type.getRank())
    return;
  Value source = op.getSource(), size;
  // A long chain of updates in place would otherwise take quadratic time.
  constexpr int kMaxSteps = 8;
  for (int step = 0; step < kMaxSteps && type.isDynamicDim(*dim); ++step) {
    Value operand = getSameShapedOperand(source);
    if (!operand || !isa<RankedTensorType>(operand.getType()))
      break;
    source = operand;
    type = cast<RankedTensorType>(source.getType());
  }
  if (!type.isDynamicDim(*dim))
    size = CodeBuilder(op).index(type.getDimSize(*dim));
  else if (auto empty = source.getDefiningOp<tensor::EmptyOp>())
    size = empty.getDynamicSize(*dim);
  else if (auto splat = source.getDefiningOp<tensor::SplatOp>())
    size = splat.getDynamicSizes()[type.getDynamicDimIndex(*dim)];
  else
    return op.getSourceMutable().set(source);
  op.replaceAllUsesWith(size);
  op.erase();
}

/// Kernels see constants, but not the arithmetic around them.
static void foldSize(Operation *op) {
  if (auto size = dyn_cast<tensor::DimOp>(op))
    return resolveSize(size);
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
           arith::DivUIOp, arith::MinSIOp, arith::MaxSIOp>(op) ||
      !op->getResult(0).getType().isIndex() ||
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return matchPattern(operand, m_Constant());
      }))
    return;
  Values folded;
  if (failed(CodeBuilder(op).tryFold(op, folded)) || folded.empty())
    return;
  op->replaceAllUsesWith(folded);
  op->erase();
}

/// Whether `tensor` is sure to be no buffer of the call's own.
static bool isReadOnly(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  auto function =
      dyn_cast<func::FuncOp>(tensor.getParentBlock()->getParentOp());
  return matchPattern(tensor, m_Constant()) ||
         (isa<BlockArgument>(tensor) && function &&
          belongsToCaller(function,
                          cast<BlockArgument>(tensor).getArgNumber()));
}

namespace {
/// Compares functions by their signatures and their ops.
struct SameKernel : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *kernel) {
    llvm::hash_code hash(0);
    kernel->getRegion(0).walk([&](Operation *op) {
      hash = llvm::hash_combine(
          hash, OperationEquivalence::computeHash(
                    op, [](Value value) { return hash_value(value.getType()); },
                    OperationEquivalence::ignoreHashValue,
                    OperationEquivalence::IgnoreLocations));
    });
    return hash;
  }

  static bool isEqual(Operation *lhs, Operation *rhs) {
    if (lhs == rhs ||
        llvm::is_contained({getEmptyKey(), getTombstoneKey()}, lhs) ||
        llvm::is_contained({getEmptyKey(), getTombstoneKey()}, rhs))
      return lhs == rhs;
    auto first = cast<func::FuncOp>(lhs), second = cast<func::FuncOp>(rhs);
    return first.getFunctionType() == second.getFunctionType() &&
           first.getArgAttrsAttr() == second.getArgAttrsAttr() &&
           OperationEquivalence::isRegionEquivalentTo(
               &first.getBody(), &second.getBody(),
               OperationEquivalence::IgnoreLocations);
  }
};

class Outliner {
public:
  explicit Outliner(ModuleOp module) : symbols(module) {}

  void outlineBlock(Block &block);

private:
  func::FuncOp buildKernel(const KernelGroup &group, ValueRange results,
                           SmallVectorImpl<Attribute> &sites);
  void replaceByCall(const KernelGroup &group);

  SymbolTable symbols;
  DenseSet<Operation *, SameKernel> kernels;
  /// Ops that live on in a kernel, and go once nothing else uses them.
  DenseSet<Operation *> copied;
};
} // namespace

func::FuncOp Outliner::buildKernel(const KernelGroup &group, ValueRange results,
                                   SmallVectorImpl<Attribute> &sites) {
  Operation *root = group.getRoot();
  ValueRange inputs = group.inputs.getArrayRef();
  ImplicitLocOpBuilder b(root->getLoc(), root->getContext());
  auto kernel = func::FuncOp::create(
      b,
      (root->getParentOfType<func::FuncOp>().getName() + "." +
       root->getName().stripDialect() + "." + Twine(kernels.size()))
          .str(),
      b.getFunctionType(inputs.getTypes(), results.getTypes()));
  kernel.setPrivate();
  for (auto [position, input] : llvm::enumerate(inputs))
    if (isa<TensorType>(input.getType()) && isReadOnly(input))
      kernel.setArgAttr(position,
                        bufferization::BufferizationDialect::kWritableAttrName,
                        b.getBoolAttr(false));

  b.setInsertionPointToStart(kernel.addEntryBlock());
  IRMapping mapping;
  mapping.map(inputs, kernel.getArguments());
  for (Operation *op : group.ops)
    b.clone(*op, mapping);
  func::ReturnOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                           return mapping.lookup(result);
                         }));
  kernel.getBody().walk([&](Operation *op) {
    sites.push_back(LocationAttr(op->getLoc()));
    op->setLoc(FusedLoc::get(b.getContext(), op->getLoc(),
                             b.getAttr<cpu::SiteAttr>(sites.size() - 1)));
  });
  return kernel;
}

void Outliner::replaceByCall(const KernelGroup &group) {
  Operation *root = group.getRoot();
  Values results = llvm::to_vector_of<Value>(llvm::make_filter_range(
      root->getResults(), [](Value result) { return !result.use_empty(); }));
  SmallVector<Attribute> sites;
  func::FuncOp kernel = buildKernel(group, results, sites);
  auto [twin, isNew] = kernels.insert(kernel);
  if (isNew)
    symbols.insert(kernel,
                   root->getParentOfType<func::FuncOp>()->getIterator());
  else
    kernel.erase();

  CodeBuilder b(root);
  auto call = func::CallOp::create(b, cast<func::FuncOp>(*twin),
                                   group.inputs.getArrayRef());
  cpu::CPUDialect::SitesAttrHelper(b.getContext())
      .setAttr(call, b.getArrayAttr(sites));
  for (auto [result, value] : llvm::zip_equal(results, call.getResults()))
    result.replaceAllUsesWith(value);
  copied.insert_range(group.ops);
}

/// Goes backwards, so that each consumer takes in its producers first.
void Outliner::outlineBlock(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (!copied.contains(&op) || !op.use_empty()) {
      if (onlyPassesTensors(&op))
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            outlineBlock(inner);
      else
        replaceByCall(KernelGroup(&op));
    }
    if (copied.erase(&op) && op.use_empty())
      op.erase();
  }
}

/// Whether `function` turns tensors into buffers or jumps between blocks, so
/// that only an analysis of all of it can tell what may be written.
static bool mustStayWhole(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        bool found = op->getNumSuccessors() != 0 ||
                     (isa_and_present<bufferization::BufferizationDialect>(
                          op->getDialect()) &&
                      !isa<bufferization::AllocTensorOp>(op));
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
struct OutlinePass final : nsa::impl::CPUOutlinePassBase<OutlinePass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<bufferization::BufferizationDialect, cpu::CPUDialect,
                    func::FuncDialect>();
  }

  void runOnOperation() override {
    // Lifting a long run of branches to scf nests them.
    if (Operation *op = findTooDeepOp(getOperation())) {
      emitError(op->getLoc(),
                "branches and loops nest deeper than the limit of ")
          << kMaxNesting;
      return signalPassFailure();
    }
    Outliner outliner(getOperation());
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (function.isExternal() || mustStayWhole(function))
        continue;
      // The body of a named linalg op has no locations of its own.
      function.getBody().walk<WalkOrder::PreOrder>([](Operation *op) {
        if (isa<UnknownLoc>(op->getLoc()) &&
            !isa<func::FuncOp>(op->getParentOp()))
          op->setLoc(op->getParentOp()->getLoc());
      });
      function.walk(foldSize);
      outliner.outlineBlock(function.front());
    }
  }
};
} // namespace
