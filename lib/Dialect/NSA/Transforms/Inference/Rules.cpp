//===- Rules.cpp - What the transfers of ops share ------------------------===//

#include "Dialect/NSA/Transforms/Inference/Rules.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

Transfer inference::keepDeclared(Operation *op) {
  return {getDeclaredFacts(op->getResultTypes())};
}

Transfer inference::fail(std::string message, ArrayRef<Origin> origins) {
  return {{}, ShapeFault{std::move(message), SmallVector<Origin, 2>(origins)}};
}

int inference::findConflict(Type lhs, Type rhs) {
  ArrayRef<int64_t> a = cast<TensorType>(lhs).getShape();
  ArrayRef<int64_t> b = cast<TensorType>(rhs).getShape();
  if (a.size() == b.size())
    for (size_t dim = 0; dim < a.size(); ++dim)
      if (a[dim] != b[dim] && ShapedType::isStatic(a[dim]) &&
          ShapedType::isStatic(b[dim]))
        return dim;
  return Origin::kRank;
}

std::string inference::describeConflict(Type lhs, Type rhs, int dim) {
  auto a = cast<TensorType>(lhs), b = cast<TensorType>(rhs);
  if (dim == Origin::kRank)
    return llvm::formatv("rank {0} against {1}", a.getRank(), b.getRank());
  return llvm::formatv("size {0} against {1} in dimension {2}",
                       a.getDimSize(dim), b.getDimSize(dim), dim);
}

SmallVector<Origin> inference::blameOperands(ArrayRef<Fact> operands) {
  SmallVector<Origin> origins;
  for (auto [index, operand] : llvm::enumerate(operands))
    if (isa<RankedTensorType>(operand.type))
      origins.push_back({static_cast<unsigned>(index), Origin::kRank});
  return origins;
}

Transfer inference::sharpenResults(Operation *op, TypeRange inferred,
                                   ArrayRef<Fact> operands) {
  Transfer outcome;
  for (auto [index, declared, type] :
       llvm::enumerate(op->getResultTypes(), inferred)) {
    outcome.results.push_back({addShape(declared, type)});
    if (!outcome.results.back())
      return fail(
          llvm::formatv(
              "inferred {0} for result #{1}, which is incompatible "
              "with its declared type {2}: {3}",
              type, index, declared,
              describeConflict(type, declared, findConflict(type, declared))),
          blameOperands(operands));
  }
  return outcome;
}

/// Reports the earlier operand that operand `last` conflicts with.
static Transfer failOnShapes(ArrayRef<Fact> operands, ArrayRef<Type> shapes,
                             unsigned last, StringRef expectation) {
  unsigned first = 0;
  while (addShape(shapes[first], shapes[last]))
    ++first;
  int dim = findConflict(shapes[first], shapes[last]);
  return fail(llvm::formatv("expected {0}, but operand #{1} is {2} and operand "
                            "#{3} is {4}: {5}",
                            expectation, first, operands[first].type, last,
                            operands[last].type,
                            describeConflict(shapes[first], shapes[last], dim)),
              {{first, dim}, {last, dim}});
}

Transfer inference::mergeShapes(ArrayRef<Fact> operands, ArrayRef<Type> shapes,
                                StringRef expectation,
                                function_ref<Transfer(Type)> finish) {
  Type merged;
  for (auto [index, shape] : llvm::enumerate(shapes)) {
    if (!isa<TensorType>(shape))
      continue;
    merged = merged ? addShape(merged, shape) : shape;
    if (!merged)
      return failOnShapes(operands, shapes, index, expectation);
  }
  return finish(merged);
}
