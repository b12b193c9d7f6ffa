//===- Trail.cpp - Explaining a contradiction -----------------------------===//
//
// The prover keeps no record of what it used. So the facts are assumed again,
// in ever shorter runs, until only those are left that the contradiction needs.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NSA/Analysis/Contradictions.h"
#include "Dialect/NSA/Sizes/Names.h"
#include "Dialect/NSA/Sizes/SizeAnalysis.h"

#include <set>

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::sizes;

static constexpr unsigned kMaxTrails = 16, kMaxTrailLength = 12;

void SizeAnalysis::addContradiction(Operation *op,
                                    const Requirement &requirement) {
  Contradiction &found = contradictions.emplace_back(Contradiction{
      {requirement.condition, op, calls}, requirement, {}, guard});
  for (Term &size : found.requirement.sizes)
    size = facts.simplify(size);
  if (++numTrails[guard != nullptr] > kMaxTrails)
    return;

  auto conflicts = [&](ArrayRef<Reason> earlier) {
    FactSet trial(pool, named);
    auto isPossible = [&](const Reason &reason) {
      return trial.assume(reason.condition);
    };
    return !(llvm::all_of(earlier, isPossible) &&
             llvm::all_of(found.trail, isPossible) && isPossible(found.broken));
  };
  // The shortest run of facts that conflicts ends in one that is needed.
  ArrayRef<Reason> candidates = reasons;
  while (found.trail.size() < kMaxTrailLength && !conflicts({})) {
    auto lengths = llvm::seq<size_t>(1, candidates.size() + 1);
    auto shortest = llvm::partition_point(lengths, [&](size_t length) {
      return !conflicts(candidates.take_front(length));
    });
    if (shortest == lengths.end())
      break;
    found.trail.insert(found.trail.begin(), candidates[*shortest - 1]);
    candidates = candidates.take_front(*shortest - 1);
  }
}

static void noteCalls(Diagnostic &diagnostic, const CallChain *calls) {
  for (; calls; calls = calls->outer)
    diagnostic.attachNote(calls->call->getLoc()) << "by way of this call";
}

static std::string describeSubject(Operation *op) {
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return ("the declaration of @" + function.getName()).str();
  return ("'" + op->getName().getStringRef() + "' op").str();
}

static std::string describeRequirement(const Requirement &requirement,
                                       Names &names) {
  StringRef rest = requirement.message;
  // An assumption lists the values of its names, and "T = T" would say nothing.
  if (rest.ends_with(" = {}") &&
      llvm::none_of(requirement.sizes, std::mem_fn(&Polynomial::isConstant)))
    return (rest.split(", but found").first + ", which cannot hold").str();
  std::string text;
  for (Term size : requirement.sizes) {
    auto [before, after] = rest.split("{}");
    text += before.str() + names.print(size);
    rest = after;
  }
  return text + rest.str();
}

static std::string describeOrigin(const LeafOrigin &origin) {
  std::string text;
  if (origin.dim)
    text = "dimension " + std::to_string(*origin.dim) + " of ";
  if (auto argument = dyn_cast<BlockArgument>(origin.value))
    return text + "argument #" + std::to_string(argument.getArgNumber());
  return text + "result #" +
         std::to_string(cast<OpResult>(origin.value).getResultNumber()) +
         " of this op";
}

LogicalResult SizeAnalysis::reportContradictions(bool reportsAll) {
  std::set<std::pair<Operation *, bool>> reported;
  bool isSound = true;
  for (const Contradiction &found : contradictions) {
    Operation *op = found.broken.op;
    bool isBetweenUses = !found.guard && !found.trail.empty();
    if (!(reportsAll || isBetweenUses) ||
        !reported.emplace(op, !found.guard).second)
      continue;
    isSound &= found.guard != nullptr;
    InFlightDiagnostic report =
        found.guard ? emitWarning(op->getLoc()) : emitError(op->getLoc());
    Names names(pool, userNames);
    report << describeSubject(op) << " "
           << describeRequirement(found.requirement, names);

    Diagnostic &diagnostic = *report.getUnderlyingDiagnostic();
    if (!found.broken.condition->isConstant())
      diagnostic.attachNote(op->getLoc())
          << "this needs " << names.print(found.broken.condition);
    noteCalls(diagnostic, found.broken.calls);
    for (const Reason &reason : found.trail) {
      bool isCondition =
          isa<RegionBranchOpInterface, BranchOpInterface>(reason.op);
      diagnostic.attachNote(reason.op->getLoc())
          << "but " << describeSubject(reason.op)
          << (isCondition ? " gives " : " requires ")
          << names.print(reason.condition);
      noteCalls(diagnostic, reason.calls);
    }
    for (auto &[leaf, name] : names.getLeaves())
      if (auto origin = origins.find(leaf); origin != origins.end())
        diagnostic.attachNote(origin->second.value.getLoc())
            << name << " is " << describeOrigin(origin->second);
    if (found.guard)
      inference::explainGuard(diagnostic, found.guard);
  }
  return success(isSound);
}
