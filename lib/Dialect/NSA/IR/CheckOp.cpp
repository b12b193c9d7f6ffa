//===- CheckOp.cpp - The run-time check -----------------------------------===//

#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nsa;

LogicalResult CheckOp::verify() {
  size_t places = getMessage().count("{}");
  if (places != getValues().size())
    return emitOpError("expected ")
           << places << " values, one for each '{}' of the message, but found "
           << getValues().size();
  return success();
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return rewriter.notifyMatchFailure(op, "the check may fail");
  rewriter.eraseOp(op);
  return success();
}

SmallVector<std::string> CheckOp::getErrorPieces() {
  std::string prefix = "error: ";
  if (auto file = getLoc()->findInstanceOf<FileLineColLoc>())
    prefix = (file.getFilename().getValue() + ":" + Twine(file.getLine()) +
              ":" + Twine(file.getColumn()) + ": " + prefix)
                 .str();
  SmallVector<std::string> pieces;
  for (StringRef piece : llvm::split(getMessage(), "{}"))
    pieces.push_back(piece.str());
  pieces.front().insert(0, prefix);
  return pieces;
}
