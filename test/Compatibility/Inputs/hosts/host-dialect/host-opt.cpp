//===- host-opt.cpp - A compiler with its own op beside ours --------------===//

#include "Dialect/NSA/Registration.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

#include "HostDialect.h.inc"
#define GET_OP_CLASSES
#include "HostOps.h.inc"

#include "HostDialect.cpp.inc"
#define GET_OP_CLASSES
#include "HostOps.cpp.inc"

using namespace mlir;

void host::HostDialect::initialize() { addOperations<ReverseAxesOp>(); }

LogicalResult host::ReverseAxesOp::inferReturnTypeComponents(
    MLIRContext *, std::optional<Location>, Adaptor adaptor,
    SmallVectorImpl<ShapedTypeComponents> &results) {
  auto input = cast<TensorType>(adaptor.getInput().getType());
  if (input.hasRank())
    results.emplace_back(llvm::to_vector(llvm::reverse(input.getShape())),
                         input.getElementType());
  else
    results.emplace_back(input.getElementType());
  return success();
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<host::HostDialect>();
  nsa::registerNSADialects(registry);
  nsa::registerNSAPasses();
  nsa::registerNSAPipelines();
  return asMainReturnCode(MlirOptMain(argc, argv, "host-opt", registry));
}
