//===- Rules.cpp - What the transfers of ops share ------------------------===//

#include "Dialect/NSA/Analysis/Rules.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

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

std::string inference::addOperandTypes(StringRef error,
                                       ArrayRef<Fact> operands) {
  return llvm::formatv("{0}, given the inferred operand types {1}", error,
                       llvm::interleaved(getTypes(operands)));
}

Transfer inference::sharpenResults(Operation *op, TypeRange inferred) {
  Transfer outcome;
  for (auto [index, declared, type] :
       llvm::enumerate(op->getResultTypes(), inferred)) {
    outcome.results.push_back({addShape(declared, type)});
    if (!outcome.results.back())
      return fail(llvm::formatv(
          "inferred {0} for result #{1}, which is incompatible "
          "with its declared type {2}: {3}",
          type, index, declared,
          describeConflict(type, declared, findConflict(type, declared))));
  }
  return outcome;
}
