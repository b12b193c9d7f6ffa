//===- TypeTrial.cpp - Trying other types on an op ------------------------===//

#include "Dialect/NSA/Analysis/TypeTrial.h"

#include <thread>

using namespace mlir;
using namespace mlir::nsa::inference;

/// Guards the setting of the context that a trial changes.
static std::mutex contextMutex;

TypeTrial::TypeTrial(Operation *op, TypeRange operands, TypeRange results)
    : op(op), lock(contextMutex),
      printedOps(op->getContext()->shouldPrintOpOnDiagnostic()),
      handler(op->getContext(), [this, thread = std::this_thread::get_id()](
                                    Diagnostic &diagnostic) {
        if (std::this_thread::get_id() != thread)
          return failure();
        error = diagnostic.str();
        return success();
      }) {
  // Printing an op takes time in proportion to its whole function.
  op->getContext()->printOpOnDiagnostic(false);

  auto retype = [&](ValueRange values, TypeRange types) {
    for (auto [value, type] : llvm::zip_equal(values, types)) {
      oldTypes.emplace_back(value, value.getType());
      value.setType(type);
    }
  };
  retype(op->getOperands(), operands);
  retype(op->getResults(), results);
}

TypeTrial::~TypeTrial() {
  for (auto [value, type] : llvm::reverse(oldTypes))
    value.setType(type);
  op->getContext()->printOpOnDiagnostic(printedOps);
}

bool TypeTrial::meetsConstraints() const {
  return succeeded(op->getName().verifyInvariants(op));
}

bool TypeTrial::verifies() const {
  return meetsConstraints() &&
         succeeded(op->getName().verifyRegionInvariants(op));
}

StringRef TypeTrial::getError() const {
  StringRef text = error;
  text.consume_front(("'" + op->getName().getStringRef() + "' op ").str());
  return text;
}
