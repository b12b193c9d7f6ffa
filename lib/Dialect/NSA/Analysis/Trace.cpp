//===- Trace.cpp - Where a fact comes from --------------------------------===//

#include "Dialect/NSA/Analysis/Trace.h"

#include "Dialect/NSA/Analysis/Causes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// The most notes on the way from an op to the source of one fact.
static constexpr unsigned kMaxStepsShown = 6;

/// Whether `fact` knows the part that `dim` names, as in `Origin`.
static bool knows(const Fact &fact, int dim) {
  if (dim == Origin::kElements)
    return static_cast<bool>(fact.constant);
  auto type = dyn_cast_if_present<RankedTensorType>(fact.type);
  return type && (dim == Origin::kRank ||
                  (dim < type.getRank() && !type.isDynamicDim(dim)));
}

namespace {
/// Follows one part of a fact backwards, and notes the steps worth seeing.
class Trace {
public:
  Trace(const Reachability &reachability, const Instance &instance, Value value,
        int dim)
      : reachability(reachability), instance(&instance), value(value),
        dim(dim) {}

  void attachTo(Diagnostic &diagnostic) {
    DenseSet<std::pair<const Instance *, Value>> seen;
    while (value && knows(instance->getFact(value), dim) &&
           seen.insert({instance, value}).second)
      value = stepBack();

    if (notes.size() > kMaxStepsShown) {
      auto *skipped = notes.begin() + kMaxStepsShown / 2;
      size_t count = notes.size() - kMaxStepsShown;
      notes.erase(skipped, skipped + count);
      skipped[-1].second += llvm::formatv(" ({0} more steps follow)", count);
    }
    for (auto &[loc, text] : notes)
      diagnostic.attachNote(loc) << text;
  }

private:
  void note(Location loc, const Twine &text) {
    std::string subject = "the constant list";
    const Fact &fact = instance->getFact(value);
    auto type = dyn_cast<TensorType>(fact.type);
    if (!type)
      subject = llvm::formatv("the index {0}",
                              cast<IntegerAttr>(fact.constant).getInt());
    else if (dim == Origin::kRank)
      subject = llvm::formatv("rank {0} of {1}", type.getRank(), type);
    else if (dim != Origin::kElements)
      subject = llvm::formatv("size {0} of {1}", type.getDimSize(dim), type);
    notes.emplace_back(loc, (subject + " " + text).str());
  }

  /// The value that the fact came from, or null at its source.
  Value stepBack() {
    SlotId slot = instance->getGraph().getSlot(value);
    if (slot < instance->getGraph().getNumArguments())
      return stepToCaller(slot);
    if (OpOperand *source = instance->getFirstSource(slot))
      return source->get();

    Operation *op = value.getDefiningOp();
    if (!op) {
      note(value.getLoc(), "comes from this block argument");
      return nullptr;
    }
    if (Value source = stepThrough(op))
      return source;
    note(op->getLoc(),
         "comes from this '" + op->getName().getStringRef() + "'");
    return nullptr;
  }

  Value stepToCaller(unsigned argument) {
    const Function &function = instance->getFunction();
    CallSite call =
        entered.empty() ? reachability.getCall(*instance) : entered.back();
    std::string name = llvm::formatv("argument #{0} of @{1}", argument,
                                     function.getOrigin().getValue());
    if (!call.caller || knows({value.getType()}, dim)) {
      note(value.getLoc(), "comes from " + name);
      return nullptr;
    }
    note(call.getOp()->getLoc(), "is passed here as " + name);
    if (!entered.empty())
      entered.pop_back();
    instance = call.caller;
    return cast<CallOpInterface>(call.getOp()).getArgOperands()[argument];
  }

  Value stepThrough(Operation *op) {
    Facts operands = llvm::map_to_vector<4>(
        op->getOperands(), [&](Value v) { return instance->getFact(v); });
    unsigned result = cast<OpResult>(value).getResultNumber();
    switch (classify(op)) {
    case OpKind::Call:
      return stepIntoCallee(op, result);
    case OpKind::Operator:
      return stepThroughRule(op, operands, result);
    case OpKind::DestinationStyle:
      return cast<DestinationStyleOpInterface>(op).getDpsInits()[result];
    case OpKind::Cast:
    case OpKind::SameShape:
      for (auto [operand, fact] : llvm::zip_equal(op->getOperands(), operands))
        if (knows(fact, dim))
          return operand;
      return nullptr;
    case OpKind::IndexArithmetic:
    case OpKind::Inferring:
    case OpKind::Upstream:
      return stepToCause(op, operands, result);
    default:
      return nullptr;
    }
  }

  /// The integer that the trace follows, in `fact`.
  static std::optional<int64_t> getNumber(const Fact &fact, int dim) {
    if (!knows(fact, dim))
      return std::nullopt;
    if (dim == Origin::kElements) {
      auto index = dyn_cast<IntegerAttr>(fact.constant);
      return index ? std::optional(index.getInt()) : std::nullopt;
    }
    auto type = cast<TensorType>(fact.type);
    return dim == Origin::kRank ? type.getRank() : type.getDimSize(dim);
  }

  Value stepToCause(Operation *op, ArrayRef<Fact> operands, unsigned result) {
    std::optional<int64_t> number = getNumber(instance->getFact(value), dim);
    SmallVector<Origin> causes =
        findCauses(op, operands, [&](const Transfer &outcome) {
          return !outcome.fault &&
                 getNumber(outcome.results[result], dim) == number;
        });
    // A constant operand is in plain sight, and a rank explains no size.
    llvm::erase_if(causes, [&](const Origin &cause) {
      if (dim == Origin::kRank)
        return getNumber(operands[cause.operand], cause.dim) != number;
      return cause.dim == Origin::kRank ||
             (causes.size() > 1 &&
              matchPattern(op->getOperand(cause.operand), m_Constant()));
    });
    if (causes.empty())
      return nullptr;
    Origin cause = causes.front();
    if (causes.size() > 1 ||
        getNumber(operands[cause.operand], cause.dim) != number)
      noteComputation(op);
    dim = cause.dim;
    return op->getOperand(cause.operand);
  }

  void noteComputation(Operation *op) {
    note(op->getLoc(),
         "is computed by this '" + op->getName().getStringRef() + "'");
  }

  Value stepIntoCallee(Operation *op, unsigned result) {
    const FlowGraph &graph = instance->getGraph();
    NodeId call = *llvm::find_if(graph.getCalls(), [&](NodeId node) {
      return graph.getNodes()[node].op == op;
    });
    const Instance *callee = instance->getCallee(call);
    OpOperand *returned =
        callee
            ? callee->getFirstSource(callee->getGraph().getReturnSlot(result))
            : nullptr;
    if (!returned)
      return nullptr;
    note(op->getLoc(), "is returned by this call");
    entered.push_back({instance, call});
    instance = callee;
    return returned->get();
  }

  Value stepThroughRule(Operation *op, ArrayRef<Fact> operands,
                        unsigned result) {
    ShapeEvaluator evaluator =
        evaluateRule(op, operands, instance->getFunction().chip);
    const std::optional<Shape> &shape = evaluator.getResults()[result].shape;
    if (!shape)
      return nullptr;
    if (dim == Origin::kRank) {
      // An operand that gives a size, and has this rank, gives the rank too.
      for (const Size &size : *shape)
        if (size.origin)
          if (auto type = dyn_cast<RankedTensorType>(
                  operands[size.origin->operand].type);
              type && type.getShape().size() == shape->size())
            return op->getOperand(size.origin->operand);
      return nullptr;
    }

    std::optional<Origin> origin = (*shape)[dim].origin;
    if (!origin || !knows(operands[origin->operand], origin->dim))
      return nullptr;
    if (origin->isDerived)
      noteComputation(op);
    dim = origin->dim;
    return op->getOperand(origin->operand);
  }

  const Reachability &reachability;
  const Instance *instance;
  Value value;
  int dim;
  /// The calls whose results the trace has followed, and not yet left again.
  SmallVector<CallSite> entered;
  SmallVector<std::pair<Location, std::string>> notes;
};
} // namespace

void inference::attachTrace(Diagnostic &diagnostic,
                            const Reachability &reachability,
                            const Instance &instance, Value value, int dim) {
  Trace(reachability, instance, value, dim).attachTo(diagnostic);
}
