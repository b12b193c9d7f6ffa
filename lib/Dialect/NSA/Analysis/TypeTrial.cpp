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

  for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), operands)) {
    Value value = operand.get();
    if (oldTypes.try_emplace(value, value.getType()).second) {
      value.setType(type);
    } else if (value.getType() != type) {
      oldOperands.emplace_back(&operand, value);
      operand.set(standIns.addArgument(type, value.getLoc()));
    }
  }
  for (auto [result, type] : llvm::zip_equal(op->getResults(), results)) {
    oldTypes.try_emplace(result, result.getType());
    result.setType(type);
  }
}

TypeTrial::~TypeTrial() {
  for (auto [operand, value] : oldOperands)
    operand->set(value);
  for (auto [value, type] : oldTypes)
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
