//===- ExpandDeclarations.cpp - From nsa.sizes to ops ---------------------===//

#include "Dialect/NSA/Shape/Declaration.h"
#include "Dialect/NSA/Transforms/Inference.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_EXPANDDECLARATIONSPASS
#include "Dialect/NSA/Transforms/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

void nsa::castThrough(Value value, TensorType sharper, Operation *check) {
  OpBuilder b(check->getContext());
  b.setInsertionPointAfter(check);
  auto sharpened = tensor::CastOp::create(b, value.getLoc(), sharper, value);
  Value restored =
      tensor::CastOp::create(b, value.getLoc(), value.getType(), sharpened);
  value.replaceAllUsesExcept(restored,
                             SmallPtrSet<Operation *, 2>{check, sharpened});
}

/// An entry needs ranks. It checks them itself, as it does any type's.
static LogicalResult rankArguments(FunctionOpInterface function,
                                   const SizeDeclaration &declaration) {
  SmallVector<Type> types(function.getArgumentTypes());
  for (const SizeDeclaration::Entry &entry : declaration.getEntries())
    if (auto type = dyn_cast<UnrankedTensorType>(types[entry.operand]))
      types[entry.operand] = type.clone(
          SmallVector<int64_t>(entry.sizes.size(), ShapedType::kDynamic));
  return refineArguments(function, types);
}

static LogicalResult expandDeclaration(FunctionOpInterface function) {
  SizeDeclaration declaration = *SizeDeclaration::read(function);
  if (function.isPublic() && failed(rankArguments(function, declaration)))
    return failure();
  ExpectSizesOp check = expectDeclaredSizes(function);
  eraseDeclaredSizes(function);
  ShapeEvaluator evaluator(TypeRange(function.getArgumentTypes()));
  for (auto [entry, shape] : llvm::zip_equal(declaration.getEntries(),
                                             declaration.apply(evaluator))) {
    Value argument = function.getArgument(entry.operand);
    auto type = cast<TensorType>(argument.getType());
    TensorType sharper =
        type.clone(llvm::map_to_vector(shape, [](const Size &size) {
          return size.known >= 0 ? *size.known : ShapedType::kDynamic;
        }));
    if (sharper != type && !evaluator.getFault())
      castThrough(argument, sharper, check);
  }
  return success();
}

namespace {
struct ExpandDeclarationsPass final
    : nsa::impl::ExpandDeclarationsPassBase<ExpandDeclarationsPass> {
  void runOnOperation() override {
    moveExternalDeclarationsToCalls(getOperation());
    forEachDeclaring(getOperation(), [&](FunctionOpInterface function) {
      if (failed(expandDeclaration(function)))
        signalPassFailure();
    });
  }
};
} // namespace
