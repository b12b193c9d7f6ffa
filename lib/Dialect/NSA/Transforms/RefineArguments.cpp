//===- RefineArguments.cpp - Sharpening a function's arguments ------------===//

#include "Dialect/NSA/Shape/Declaration.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "Dialect/NSA/Transforms/Inference.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_REFINEARGUMENTSPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// The type that holds `declared` and `given`, or null if they conflict.
static Type mergeArgumentType(Type declared, Type given) {
  auto ranked = dyn_cast<RankedTensorType>(given);
  if (!ranked || !ranked.getEncoding())
    return getMostSpecificType(declared, given);
  auto old = dyn_cast<RankedTensorType>(declared);
  if (old && old.getEncoding() && old.getEncoding() != ranked.getEncoding())
    return nullptr;
  return getMostSpecificType(given, declared);
}

/// The calls of `function`, if all its uses can follow it to `types`.
static FailureOr<SmallVector<CallOpInterface>>
findCalls(FunctionOpInterface function, ArrayRef<Type> types) {
  Operation *root = function;
  while (root->getParentOp())
    root = root->getParentOp();

  SmallVector<CallOpInterface> calls;
  SymbolTableCollection symbols;
  WalkResult walk = root->walk([&](SymbolUserOpInterface user) -> WalkResult {
    bool isUse = false;
    user->getAttrDictionary().walk([&](SymbolRefAttr name) {
      isUse |= symbols.lookupNearestSymbolFrom(user, name) == function;
    });
    if (!isUse)
      return WalkResult::advance();
    auto call = dyn_cast<CallOpInterface>(*user);
    if (!call || call.getArgOperands().size() != types.size())
      return emitError(user.getLoc(), "cannot sharpen the arguments of @")
             << function.getName() << ", since '" << user->getName()
             << "' depends on its type";
    for (auto [index, passed, type] :
         llvm::enumerate(call.getArgOperands().getTypes(), types))
      if (!getMostSpecificType(passed, type))
        return emitError(call.getLoc(), "cannot sharpen argument #")
               << index << " of @" << function.getName() << " to " << type
               << ", since this call passes " << passed;
    calls.push_back(call);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  return calls;
}

void nsa::setArgumentTypes(FunctionOpInterface function, ArrayRef<Type> types) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (auto [argument, type] :
       llvm::zip_equal(function.getArguments(), types)) {
    Type old = argument.getType();
    argument.setType(type);
    if (type == old || argument.use_empty())
      continue;
    auto cast =
        tensor::CastOp::create(builder, argument.getLoc(), old, argument);
    argument.replaceAllUsesExcept(cast, cast);
  }
  function.setType(function.cloneTypeWith(types, function.getResultTypes()));
}

LogicalResult nsa::refineArguments(FunctionOpInterface function,
                                   TypeRange types) {
  if (function.isExternal())
    return emitError(function.getLoc(), "cannot sharpen the arguments of @")
           << function.getName() << ", which has no body";
  if (types.size() != function.getNumArguments())
    return emitError(function.getLoc(), "expected ")
           << function.getNumArguments() << " types, one for each argument of @"
           << function.getName() << ", but found " << types.size();

  SmallVector<Type> merged;
  for (auto [argument, type] :
       llvm::zip_equal(function.getArguments(), types)) {
    merged.push_back(mergeArgumentType(argument.getType(), type));
    if (!merged.back())
      return emitError(argument.getLoc(), "expected a type compatible with ")
             << argument.getType() << " for argument #"
             << argument.getArgNumber() << " of @" << function.getName()
             << ", but found " << type;
  }
  if (ArrayRef(merged) == function.getArgumentTypes())
    return success();
  FailureOr<SizeDeclaration> declaration = SizeDeclaration::read(function);
  if (failed(declaration) ||
      failed(declaration->verify(merged, function.getLoc())))
    return failure();
  FailureOr<SmallVector<CallOpInterface>> calls = findCalls(function, merged);
  if (failed(calls))
    return failure();

  setArgumentTypes(function, merged);
  OpBuilder builder(function.getContext());
  for (CallOpInterface call : *calls) {
    builder.setInsertionPoint(call);
    for (auto [operand, type] :
         llvm::zip_equal(call.getArgOperandsMutable(), merged))
      if (operand.get().getType() != type)
        operand.set(tensor::CastOp::create(builder, call.getLoc(), type,
                                           operand.get()));
  }
  return success();
}

/// Reads types with commas between them. MLIR's parser finds where each ends,
/// since a type may hold commas of its own.
static FailureOr<SmallVector<Type>> parseTypeList(StringRef text,
                                                  Location loc) {
  std::string reason;
  TupleType tuple;
  {
    ScopedDiagnosticHandler handler(
        loc.getContext(), [&](Diagnostic &error) { reason = error.str(); });
    tuple = dyn_cast_if_present<TupleType>(
        parseType(("tuple<" + text + ">").str(), loc.getContext()));
  }
  if (!tuple)
    return emitError(loc, "expected 'types' to be a list such as ")
           << "tensor<4x8xf32>,tensor<?xi64>, but found '" << text
           << "': " << reason;
  return SmallVector<Type>(tuple.getTypes());
}

/// The function called `name`; by default `main`, or the only public one.
static FunctionOpInterface findFunction(ModuleOp module, StringRef name) {
  StringRef wanted = name.empty() ? "main" : name;
  wanted.consume_front("@");
  SmallVector<std::string> names;
  SmallVector<FunctionOpInterface> publics;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (function.getName() == wanted)
      return function;
    if (function.isExternal())
      continue;
    names.push_back(("@" + function.getName()).str());
    if (function.isPublic())
      publics.push_back(function);
  }
  if (name.empty() && publics.size() == 1)
    return publics.front();
  emitError(module.getLoc(), "found no function @")
      << wanted << "; the module defines "
      << (names.empty() ? "none" : llvm::join(names, ", "));
  return nullptr;
}

namespace {
struct RefineArgumentsPass final
    : nsa::impl::RefineArgumentsPassBase<RefineArgumentsPass> {
  using Base::Base;

  void runOnOperation() override {
    FunctionOpInterface target = findFunction(getOperation(), function);
    if (!target)
      return signalPassFailure();
    FailureOr<SmallVector<Type>> given = parseTypeList(types, target.getLoc());
    if (failed(given) || failed(refineArguments(target, *given)))
      signalPassFailure();
  }
};
} // namespace
