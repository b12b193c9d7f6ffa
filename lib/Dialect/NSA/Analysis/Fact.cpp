//===- Fact.cpp - What is known about a value -----------------------------===//

#include "Dialect/NSA/Analysis/Fact.h"

#include "Dialect/NSA/Shape/TypeMerging.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

Facts inference::getDeclaredFacts(TypeRange types) {
  return llvm::map_to_vector<4>(types, [](Type type) { return Fact{type}; });
}

SmallVector<Type> inference::getTypes(ArrayRef<Fact> facts) {
  return llvm::map_to_vector(facts, [](const Fact &fact) { return fact.type; });
}

Type inference::addRank(Type declared, Type known) {
  auto ranked = dyn_cast<RankedTensorType>(known);
  if (!ranked || !isa<UnrankedTensorType>(declared))
    return declared;
  return ranked.clone(
      SmallVector<int64_t>(ranked.getRank(), ShapedType::kDynamic));
}

Type inference::addShape(Type declared, Type known) {
  auto tensor = dyn_cast<TensorType>(declared);
  auto ranked = dyn_cast<RankedTensorType>(known);
  if (!tensor || !ranked)
    return declared;
  if (ranked.getElementType() != tensor.getElementType())
    ranked = ranked.clone(tensor.getElementType());
  return getMostSpecificType(declared, ranked);
}
