//===- Sizes.cpp - C API for the report of sizes --------------------------===//

#include "Dialect/NSA/CAPI/Sizes.h"

#include "Dialect/NSA/Sizes/Report.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir;

MlirLogicalResult nsaReportSizes(MlirModule module, bool json,
                                 MlirStringCallback callback, void *userData) {
  FailureOr<nsa::SizeReport> report = nsa::reportSizes(unwrap(module));
  if (failed(report))
    return mlirLogicalResultFailure();
  mlir::detail::CallbackOstream os(callback, userData);
  if (json)
    report->printJSON(os);
  else
    report->print(os);
  return mlirLogicalResultSuccess();
}
