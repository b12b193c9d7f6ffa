//===- SizeAnalysis.h - A formula for each size of a module -----*- C++ -*-===//
//
// It walks each function in order, and each callee at each of its calls. Values
// get terms from the shape rules, and each requirement becomes a fact for the
// code that it dominates. A subclass looks at what is known along the way; as
// it may see an op several times, it keeps only what holds each time.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_DIALECT_NSA_SIZES_SIZEANALYSIS_H
#define LIB_DIALECT_NSA_SIZES_SIZEANALYSIS_H

#include "Dialect/NSA/Analysis/Program.h"
#include "Dialect/NSA/Sizes/SymbolicEvaluator.h"
#include "Dialect/NSA/Symbolic/FactSet.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nsa::sizes {

/// Whether integers of `type` get formulas.
inline bool bearsOnSizes(Type type) {
  return type.isIndex() || type.isSignlessInteger(64) ||
         type.isSignlessInteger(32);
}

/// Whether the result of `op` is its first operand under another name.
bool renamesOperand(Operation *op);

/// A chain of calls, from the innermost.
struct CallChain {
  Operation *call;
  const CallChain *outer;
};

/// A fact, with the op that states it: a function stands for its declaration,
/// and a branch or a loop for the condition of its body.
struct Reason {
  Term condition;
  Operation *op;
  const CallChain *calls;
};

/// Where a leaf first appears: as a size of a tensor, or as an integer.
struct LeafOrigin {
  Value value;
  std::optional<unsigned> dim;
};

class SizeAnalysis {
public:
  /// Whether formulas are exact even where the program's arithmetic wraps, or
  /// may take for granted that plausible sizes do not make it wrap.
  enum class Overflow : uint8_t { Exact, Ignored };

  SizeAnalysis(ModuleOp module, Overflow overflow);
  virtual ~SizeAnalysis() = default;

  /// Visits all code that may run.
  void run();
  /// Visits `function` for any arguments, and all that it calls.
  void analyze(const inference::Function &function);

  /// Reports a contradiction that is sure to be met as an error, and others as
  /// warnings. Unless it `reportsAll`, only errors between two facts count, and
  /// the rest are left to their run-time checks.
  LogicalResult reportContradictions(bool reportsAll);

protected:
  /// Whether the requirements of `op` are checked before all that follows it
  /// runs. Only then are they facts. `evaluator` is null for an assertion.
  virtual bool isChecked(Operation *op, const SymbolicEvaluator *evaluator) {
    return true;
  }
  /// The rule of `op` has run, and its requirements are not yet facts.
  virtual void sawRule(Operation *op, const SymbolicEvaluator &evaluator) {}
  virtual void sawRequirement(Operation *op, const Requirement &requirement,
                              bool isProven) {}
  /// Each is called with the facts that hold at that place.
  virtual void leaveOp(Operation *op) {}
  virtual void leaveBlock(Block &block) {}
  virtual void leaveRoot(FunctionOpInterface function,
                         ArrayRef<ValueTerms> results) {}

  const ValueTerms &getTerms(Value value) { return terms[value]; }
  /// The formula of an integer or a condition.
  Term getTerm(Value value) { return terms[value].front(); }
  /// Terms that say nothing about a value of `type`.
  ValueTerms createUnknown(Type type);

  inference::Program program;
  TermPool pool;
  DenseSet<const Atom *> named;
  FactSet facts{pool, named};
  /// The facts at this place that did not follow from earlier ones.
  SmallVector<Reason, 0> reasons;
  /// The names that the user gave.
  DenseMap<const Atom *, StringRef> userNames;
  DenseMap<const Atom *, LeafOrigin> origins;

private:
  class Flow;
  class ScalarTransfer;
  using Results = SmallVector<ValueTerms, 1>;

  /// Forgets, when it ends, the facts of code that may not run.
  class Guarded {
  public:
    Guarded(SizeAnalysis &analysis, Operation *guard);
    ~Guarded();

  private:
    SizeAnalysis &analysis;
    FactSet::Scope scope;
    size_t numReasons;
    Operation *outerGuard;
  };

  /// One visit of a nest of branches and loops.
  struct Attempt {
    /// Whether a block's arguments are taken to keep their first terms.
    bool isHopeful;
    bool holds = true;
  };

  struct Contradiction {
    Reason broken;
    Requirement requirement;
    /// The facts that it conflicts with.
    SmallVector<Reason> trail;
    /// What may keep it from being met, or null.
    Operation *guard;
  };

  // SizeAnalysis.cpp.
  void bindArguments(FunctionOpInterface function, bool isOnlyEntered);
  Results visitFunction(const inference::Function &function);
  void visitBlock(Block &block);
  Results visitOp(Operation *op);
  Results visitCall(CallOpInterface call, const inference::Function &callee);
  Results visitRule(Operation *op);
  void skipRegions(Operation *op);
  bool takeRequirements(Operation *op, const SymbolicEvaluator &evaluator);
  bool learn(Term condition, Operation *op);
  Term keepLight(Term term, bool isCondition);
  void bind(Value value, ValueTerms known);

  // ControlFlow.cpp.
  Results visitRegions(Operation *op);
  ValueTerms select(Term condition, const ValueTerms &ifTrue,
                    const ValueTerms &ifFalse, Value result);

  // Scalars.cpp.
  /// The formula of the integer or condition that `op` gives, or null.
  Term evaluateScalar(Operation *op);

  // Trail.cpp.
  void addContradiction(Operation *op, const Requirement &requirement);

  Overflow overflow;
  llvm::MapVector<Value, ValueTerms, DenseMap<Value, unsigned, ByAddress>>
      terms;
  std::optional<Chip> chip;
  /// The innermost op that may keep this place from being reached.
  Operation *guard = nullptr;
  const CallChain *calls = nullptr;
  std::deque<CallChain> chains;
  SmallVector<const inference::Function *> stack;
  /// The functions that are called where the analysis does not follow.
  SetVector<const inference::Function *> unfollowed;
  /// The ops that may still be visited in following calls.
  int64_t budget;
  /// The terms of block arguments that differ from one visit to the next.
  DenseSet<std::pair<Value, unsigned>> varying;
  Attempt *attempt = nullptr;
  SmallVector<Contradiction, 0> contradictions;
  /// Those sought for errors, and for warnings.
  unsigned numTrails[2] = {};
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SIZES_SIZEANALYSIS_H
