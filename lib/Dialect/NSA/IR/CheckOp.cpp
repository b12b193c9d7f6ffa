//===- CheckOp.cpp - The run-time check -----------------------------------===//

#include "Dialect/NSA/IR/Checks.h"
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

std::string nsa::getLocationPrefix(Location loc) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return (file.getFilename().getValue() + ":" + Twine(file.getLine()) + ":" +
          Twine(file.getColumn()) + ": ")
      .str();
}

SmallVector<std::string> CheckOp::getErrorPieces() {
  SmallVector<std::string> pieces;
  for (StringRef piece : llvm::split(getMessage(), "{}"))
    pieces.push_back(piece.str());
  pieces.front().insert(0, getLocationPrefix(getLoc()) + "error: ");
  return pieces;
}

std::string nsa::getPrintfFormat(CheckOp check) {
  SmallVector<std::string> pieces = check.getErrorPieces();
  for (std::string &piece : pieces)
    piece = llvm::join(llvm::split(piece, "%"), "%%");
  return llvm::join(pieces, "%lld");
}

LogicalResult nsa::convertAssertToCheck(cf::AssertOp op,
                                        PatternRewriter &rewriter) {
  // A check would take `{}` for the place of a value.
  std::string message = llvm::join(llvm::split(op.getMsg(), "{}"), "{ }");
  if (!matchPattern(op.getArg(), m_One()))
    CheckOp::create(rewriter, op.getLoc(), op.getArg(), message, ValueRange());
  rewriter.eraseOp(op);
  return success();
}
