//===- TosaRules.cpp - What TOSA's inference does not check ---------------===//

#include "Dialect/NSA/Analysis/Rules.h"
#include "Dialect/NSA/Analysis/TypeTrial.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

namespace {
/// A dimension of operand #0 that must equal one of operand #1.
struct SharedDim {
  StringLiteral op;
  int left, right;
};
} // namespace

/// The specification requires these, but no verifier does.
static constexpr SharedDim kSharedDims[] = {
    {"tosa.conv2d", 3, 3},           {"tosa.conv3d", 4, 4},
    {"tosa.depthwise_conv2d", 3, 2}, {"tosa.matmul", 0, 0},
    {"tosa.matmul", 2, 1},           {"tosa.transpose_conv2d", 3, 3}};

static int64_t getSizeIfAny(const Fact &fact, int dim) {
  auto type = dyn_cast<RankedTensorType>(fact.type);
  return type && dim < type.getRank() ? type.getDimSize(dim)
                                      : ShapedType::kDynamic;
}

static bool isEmptyTensor(const Fact &fact) {
  auto type = dyn_cast<RankedTensorType>(fact.type);
  return type && llvm::is_contained(type.getShape(), 0);
}

std::optional<ShapeFault> inference::findTosaFault(Operation *op,
                                                   ArrayRef<Fact> operands,
                                                   ArrayRef<Fact> results) {
  if (op->getName().getDialectNamespace() != "tosa")
    return std::nullopt;
  for (auto [name, left, right] : kSharedDims) {
    if (name != op->getName().getStringRef())
      continue;
    int64_t expected = getSizeIfAny(operands[0], left);
    int64_t found = getSizeIfAny(operands[1], right);
    if (expected != found && ShapedType::isStatic(expected) &&
        ShapedType::isStatic(found))
      return ShapeFault{
          llvm::formatv("expected dimension {0} of operand #1 to be {1} "
                        "(dimension {2} of operand #0), but found {3}",
                        right, expected, left, found),
          {{0, left}, {1, right}}};
  }

  // TOSA's types cannot show a size of 0, but a `?` may stand for one.
  SmallVector<Type> types = getTypes(operands);
  if (llvm::equal(types, op->getOperandTypes()) ||
      llvm::any_of(operands, isEmptyTensor) ||
      llvm::any_of(results, isEmptyTensor))
    return std::nullopt;
  TypeTrial trial(op, types, getTypes(results));
  if (trial.meetsConstraints())
    return std::nullopt;
  return ShapeFault{addOperandTypes(trial.getError(), operands), {}};
}
