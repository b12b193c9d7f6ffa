//===- CheckOp.cpp - The run-time check -----------------------------------===//

#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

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

/// The rest of a location gives way to the message, whose buffer is fixed.
static constexpr size_t kMaxContextSize = 384;

namespace {
/// A file's position or a name, and how it relates to the failing op.
struct Place {
  StringRef relation;
  std::string text;
  bool isPosition;
};
} // namespace

static void collectPlaces(Location loc, StringRef relation,
                          DenseSet<Location> &seen,
                          SmallVectorImpl<Place> &places) {
  if (places.size() > kMaxContextSize || !seen.insert(loc).second)
    return;
  if (auto file = dyn_cast<FileLineColRange>(loc)) {
    places.push_back({relation,
                      llvm::formatv("{0}:{1}:{2}", file.getFilename().strref(),
                                    file.getStartLine(), file.getStartColumn()),
                      true});
  } else if (auto name = dyn_cast<NameLoc>(loc)) {
    places.push_back({relation, name.getName().str(), false});
    collectPlaces(name.getChildLoc(), "at ", seen, places);
  } else if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    collectPlaces(call.getCallee(), relation, seen, places);
    collectPlaces(call.getCaller(), "called from ", seen, places);
  } else if (auto fused = dyn_cast<FusedLoc>(loc)) {
    for (Location part : fused.getLocations())
      collectPlaces(part, relation, seen, places);
  } else if (auto opaque = dyn_cast<OpaqueLoc>(loc)) {
    collectPlaces(opaque.getFallbackLocation(), relation, seen, places);
  }
}

static std::string replaceAll(StringRef text, StringRef from, StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

static std::string shorten(StringRef text) {
  return text.size() > kMaxContextSize
             ? text.take_front(kMaxContextSize).str() + "..."
             : text.str();
}

/// A zero byte would end the error early.
static std::string escapeZeros(StringRef text) {
  return replaceAll(text, StringRef("\0", 1), "\\00");
}

std::string nsa::getErrorPrefix(Location loc) {
  DenseSet<Location> seen;
  SmallVector<Place> places;
  collectPlaces(loc, "in ", seen, places);
  if (places.empty())
    return "error: ";
  // Editors look for a position at the start of the line.
  Place *first = llvm::find_if(places, std::mem_fn(&Place::isPosition));
  if (first == places.end())
    first = places.begin();
  std::string prefix = shorten(first->text) + ": error: ", context;
  places.erase(first);
  for (const Place &place : places)
    context +=
        (context.empty() ? "" : ", ") + place.relation.str() + place.text;
  return escapeZeros(context.empty() ? prefix
                                     : prefix + shorten(context) + ": ");
}

SmallVector<std::string> CheckOp::getErrorPieces() {
  SmallVector<std::string> pieces;
  for (StringRef piece : llvm::split(getMessage(), "{}"))
    pieces.push_back(piece.str());
  pieces.front().insert(0, getErrorPrefix(getLoc()));
  return pieces;
}

std::string nsa::getPrintfFormat(CheckOp check, StringRef prefix) {
  std::string message = replaceAll(escapeZeros(check.getMessage()), "%", "%%");
  return replaceAll(prefix, "%", "%%") + replaceAll(message, "{}", "%lld");
}

void nsa::buildCheck(CodeBuilder &b, Operation *op, Value condition,
                     const Twine &message, ValueRange values) {
  if (!matchPattern(condition, m_One()))
    CheckOp::create(
        b, condition,
        ("'" + op->getName().getStringRef() + "' op " + message).str(), values);
}

LogicalResult nsa::convertAssertToCheck(cf::AssertOp op,
                                        PatternRewriter &rewriter) {
  // A check would take `{}` for the place of a value.
  std::string message = replaceAll(op.getMsg(), "{}", "{ }");
  if (!matchPattern(op.getArg(), m_One()))
    CheckOp::create(rewriter, op.getLoc(), op.getArg(), message, ValueRange());
  rewriter.eraseOp(op);
  return success();
}
