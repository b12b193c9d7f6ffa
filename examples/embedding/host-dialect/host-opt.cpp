//===- host-opt.cpp - A compiler with its own ops beside ours -------------===//

#include "Dialect/NSA/Registration.h"
#include "Dialect/NSA/Shape/ShapeRule.h"
#include "Dialect/NSA/Sizes/Report.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

#include "HostDialect.h.inc"
#define GET_OP_CLASSES
#include "HostOps.h.inc"

#include "HostDialect.cpp.inc"
#define GET_OP_CLASSES
#include "HostOps.cpp.inc"

using namespace mlir;

void host::HostDialect::initialize() { addOperations<PoolOp, ReverseAxesOp>(); }

void host::PoolOp::applyShapeRule(nsa::ShapeEvaluator &e,
                                  const Properties &properties) {
  nsa::RuleOperand rows = e.getOperand(0, "rows");
  nsa::RuleOperand weights = e.getOperand(1, "weights");
  int64_t group = e.getAttribute(properties.group, "group", /*minimum=*/1);
  e.expectSameElementType(weights, rows);

  nsa::Shape shape = e.getShape(rows, /*rank=*/2);
  nsa::Size count = e.expectSize(weights, e.getShape(weights, /*rank=*/1), 0,
                                 shape[0], "the number of rows");
  shape[0] = e.div(count, group);
  e.require(e.equal(e.mul(shape[0], group), count),
            "expected a multiple of {} rows, but found {}", {group, count});
  e.addResult(rows.elementType, shape);
}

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

namespace {
struct ReportPass : PassWrapper<ReportPass, OperationPass<ModuleOp>> {
  StringRef getArgument() const override { return "report-sizes"; }

  void runOnOperation() override {
    FailureOr<nsa::SizeReport> report = nsa::reportSizes(getOperation());
    if (failed(report))
      return signalPassFailure();
    report->print(llvm::outs());
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<host::HostDialect>();
  nsa::registerNSADialects(registry);
  nsa::registerNSAPasses();
  nsa::registerNSAPipelines();
  memref::registerResolveRankedShapeTypeResultDimsPass();
  PassRegistration<ReportPass>();
  return asMainReturnCode(MlirOptMain(argc, argv, "host-opt", registry));
}
