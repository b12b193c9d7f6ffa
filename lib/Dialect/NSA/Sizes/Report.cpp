//===- Report.cpp - The sizes of a module, as formulas --------------------===//

#include "Dialect/NSA/Sizes/Report.h"

#include "Dialect/NSA/Sizes/Names.h"
#include "Dialect/NSA/Sizes/PeakMemory.h"
#include "Dialect/NSA/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

static std::string describeLocation(Location loc) {
  if (auto file = loc->findInstanceOf<FileLineColRange>())
    return llvm::formatv("{0}:{1}:{2}", file.getFilename().strref(),
                         file.getStartLine(), file.getStartColumn());
  auto name = loc->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "unknown";
}

/// `term` with `max(d, 1)` for each divisor. A bound or a peak may come from a
/// branch that is taken only where its divisor is not 0.
static Term guardDivisors(TermPool &pool, Term term) {
  return pool.mapAtoms(term, [&](const Atom *atom) {
    if (atom->isLeaf() || atom->weight > kMaxWeight)
      return atom->term;
    auto operands = llvm::map_to_vector(atom->operands, [&](Term operand) {
      return guardDivisors(pool, operand);
    });
    if (atom->kind == Atom::FloorDiv)
      operands[1] = pool.max(operands[1], pool.get(1));
    return pool.apply(atom->kind, operands);
  });
}

namespace {
class Reporter final : public PeakMemory {
public:
  explicit Reporter(ModuleOp module) : PeakMemory(module, Overflow::Ignored) {}

  SizeReport report(ModuleOp module) {
    for (const inference::Function &function : program.getFunctions())
      if (function.isEntry && function.op->getParentOp() == module &&
          isa<FunctionOpInterface>(function.op))
        analyze(function);
    return std::move(result);
  }

private:
  void leaveRoot(FunctionOpInterface function,
                 ArrayRef<ValueTerms> results) override;
  FunctionSizes::Shape describe(Type type, const ValueTerms &known,
                                Names &names);
  std::vector<std::string> listRequirements(FunctionOpInterface function,
                                            Names &names);
  void describePeak(FunctionOpInterface function, FunctionSizes &sizes,
                    Names &names);

  SizeReport result;
};
} // namespace

FunctionSizes::Shape Reporter::describe(Type type, const ValueTerms &known,
                                        Names &names) {
  std::vector<std::string> sizes;
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return sizes;
  if (!tensor.hasRank())
    return std::nullopt;
  for (Term size : known.getSizes())
    sizes.push_back(names.print(facts.simplify(size)));
  return sizes;
}

/// The facts about arguments alone, less those that follow from the arguments'
/// formulas or from another requirement.
std::vector<std::string>
Reporter::listRequirements(FunctionOpInterface function, Names &names) {
  DenseMap<const Atom *, Term> solved;
  for (const Reason &reason : reasons)
    for (const Atom *leaf : collectLeaves(reason.condition))
      solved[leaf] = facts.simplify(leaf->term);
  FactSet listed(pool, named);
  for (Value argument : function.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      for (Term size : getTerms(argument).getSizes())
        (void)listed.assume(pool.isNatural(facts.simplify(size)));
  auto isNews = [&](Term part) {
    return !listed.proves(part) && listed.assume(part);
  };

  SmallVector<Term> found;
  std::optional<FactSet::Scope> forwards(listed);
  for (const Reason &reason : reasons) {
    Term condition = listed.simplify(pool.replace(reason.condition, solved));
    const Atom *subject = condition->getSubject();
    SmallVector<Term> parts = {condition};
    if (subject && subject->kind == Atom::Or && condition != subject->term)
      parts = llvm::map_to_vector(subject->operands,
                                  [&](Term part) { return pool.negate(part); });
    for (Term part : parts)
      if (!part->dependsOnData && isNews(part))
        found.push_back(part);
  }
  forwards.reset();
  // A later bound may be tighter. Other conditions stay, since one of them may
  // keep the next from dividing by zero.
  auto isBound = [](Term part) {
    return part->getSubject()->kind == Atom::IsNatural;
  };
  for (Term &part : llvm::reverse(found))
    if (isBound(part) && !isNews(part))
      part = nullptr;
  std::vector<std::string> requirements;
  for (Term part : found)
    if (part)
      requirements.push_back(names.print(part));
  return requirements;
}

void Reporter::describePeak(FunctionOpInterface function, FunctionSizes &sizes,
                            Names &names) {
  Candidates peaks = takePeak(function);
  if (peaks.empty())
    return;
  SmallVector<std::string> formulas;
  std::optional<Integer> most = Integer(0);
  for (auto [bytes, op] : peaks) {
    formulas.push_back(names.print(facts.simplify(guardDivisors(pool, bytes)),
                                   SumStyle::Factored));
    sizes.peakCandidates.push_back(
        {formulas.back(), describeLocation(op->getLoc())});
    Term bound = facts.findBound(bytes, FactSet::Side::Upper);
    std::optional<Integer> own =
        bound ? facts.findMaximum(facts.simplify(bound)) : std::nullopt;
    most = most && own ? std::max(most, own) : std::nullopt;
  }
  sizes.peakBytes = peaks.size() == 1
                        ? formulas.front()
                        : "max(" + llvm::join(formulas, ", ") + ")";
  if (most)
    sizes.maxPeakBytes = llvm::to_string(*most);
}

void Reporter::leaveRoot(FunctionOpInterface function,
                         ArrayRef<ValueTerms> results) {
  FunctionSizes &sizes = result.functions.emplace_back();
  sizes.name = function.getName();
  Names names(pool, userNames);
  for (Value argument : function.getArguments())
    sizes.arguments.push_back(
        describe(argument.getType(), getTerms(argument), names));
  for (auto [number, type] : llvm::enumerate(function.getResultTypes())) {
    bool isKnown = number < results.size() && !results[number].empty();
    sizes.results.push_back(
        describe(type, isKnown ? results[number] : createUnknown(type), names));
  }
  sizes.requirements = listRequirements(function, names);
  describePeak(function, sizes, names);

  for (auto &[leaf, name] : llvm::to_vector(names.getLeaves())) {
    if (!leaf->dependsOnData)
      continue;
    auto describeBound = [&, leaf = leaf](FactSet::Side side) {
      Term bound = facts.findBound(leaf->term, side);
      if (!bound)
        return std::optional<std::string>();
      return std::optional(
          names.print(facts.simplify(guardDivisors(pool, bound))));
    };
    Value origin = origins.lookup(leaf).value;
    sizes.dataDependent.push_back(
        {name, describeBound(FactSet::Side::Lower),
         describeBound(FactSet::Side::Upper),
         describeLocation(origin ? origin.getLoc() : function.getLoc())});
  }
  userNames.clear();
}

FailureOr<SizeReport> nsa::reportSizes(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  PassManager manager(module.getContext());
  manager.addPass(createSolveSizesPass());
  if (failed(manager.run(*copy)))
    return failure();
  return Reporter(*copy).report(*copy);
}
