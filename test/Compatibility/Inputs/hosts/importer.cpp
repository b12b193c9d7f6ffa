//===- importer.cpp - Result types before there is any IR -----------------===//

#include "Dialect/NSA/IR/TypeInference.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

int main() {
  MLIRContext context;
  context.loadDialect<nsa::NSADialect>();
  Builder builder(&context);

  nsa::CompressOp::Properties properties;
  properties.setBlockSize(builder.getI64IntegerAttr(32));
  properties.setStride(builder.getI64IntegerAttr(16));
  Type x = RankedTensorType::get({100, 4, 64}, builder.getBF16Type());
  DenseElementsAttr ends = builder.getI64TensorAttr({48, 100});

  // The second w has the wrong number of heads.
  for (int64_t heads : {4, 5}) {
    Type w = RankedTensorType::get({32, heads}, builder.getBF16Type());
    Location node = NameLoc::get(builder.getStringAttr("layer1.compress"));
    FailureOr<SmallVector<Type>> results =
        nsa::inferResultTypes<nsa::CompressOp>(node, {x, w, ends}, properties);
    if (succeeded(results))
      llvm::errs() << results->front() << "\n";
    else
      llvm::errs() << "no result for " << w << "\n";
  }
  return EXIT_SUCCESS;
}
