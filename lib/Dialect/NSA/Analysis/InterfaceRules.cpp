//===- InterfaceRules.cpp - Asking an op for its result types -------------===//

#include "Dialect/NSA/Analysis/Rules.h"
#include "Dialect/NSA/Analysis/TypeTrial.h"
#include "mlir/Dialect/Traits.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

/// Whether `op` allows the ranks of `operands`. Its inference may rely on that.
static bool allowsRanks(Operation *op, ArrayRef<Fact> operands) {
  SmallVector<Type> declared(op->getOperandTypes()), ranked;
  for (auto [type, operand] : llvm::zip_equal(declared, operands))
    ranked.push_back(addRank(type, operand.type));
  SmallVector<Type> results(op->getResultTypes());
  if (ranked == declared || TypeTrial(op, ranked, results).meetsConstraints())
    return true;
  // The op may only want a result to keep the type of an operand.
  for (Type &result : results)
    if (const Type *same = llvm::find(declared, result); same != declared.end())
      result = ranked[same - declared.begin()];
  return TypeTrial(op, ranked, results).meetsConstraints();
}

/// Asks `op` for its result types, given the types that its operands have now.
static FailureOr<SmallVector<Type>> callInterface(Operation *op) {
  if (op->hasTrait<OpTrait::ResultsBroadcastableShape>() &&
      failed(OpTrait::impl::verifyCompatibleOperandBroadcast(op)))
    return failure();

  SmallVector<Type> types;
  SmallVector<ShapedTypeComponents> shapes;
  auto shaped = dyn_cast<InferShapedTypeOpInterface>(op);
  if (shaped && succeeded(shaped.inferReturnTypeComponents(
                    op->getContext(), op->getLoc(), op->getOperands(),
                    op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                    op->getRegions(), shapes))) {
    auto isSize = [](int64_t size) {
      return size >= 0 || size == ShapedType::kDynamic;
    };
    for (auto [shape, declared] : llvm::zip(shapes, op->getResultTypes())) {
      auto tensor = dyn_cast<TensorType>(declared);
      bool isUseful =
          tensor && shape.hasRank() && llvm::all_of(shape.getDims(), isSize);
      types.push_back(isUseful ? tensor.clone(shape.getDims()) : declared);
    }
  } else if (auto typed = dyn_cast<InferTypeOpInterface>(op)) {
    if (failed(typed.inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return failure();
  }
  if (types.size() != op->getNumResults())
    return failure();
  return types;
}

Transfer inference::transferInferring(Operation *op, ArrayRef<Fact> operands) {
  auto unlessTosaObjects = [&](Transfer outcome) {
    if (!outcome.fault)
      if (auto fault = findTosaFault(op, operands, outcome.results))
        return Transfer{{}, fault};
    return outcome;
  };
  if (!allowsRanks(op, operands))
    return unlessTosaObjects(keepDeclared(op));

  std::string error;
  auto infer = [&](TypeRange types) {
    TypeTrial trial(op, types, op->getResultTypes());
    FailureOr<SmallVector<Type>> inferred = callInterface(op);
    if (failed(inferred))
      error = trial.getError();
    return inferred;
  };
  FailureOr<SmallVector<Type>> inferred = infer(getTypes(operands));
  if (succeeded(inferred))
    return unlessTosaObjects(sharpenResults(op, *inferred));
  // An op also fails when it merely cannot tell.
  if (error.empty() || failed(infer(op->getOperandTypes())))
    return unlessTosaObjects(keepDeclared(op));
  return fail(addOperandTypes(error, operands));
}
