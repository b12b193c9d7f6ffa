//===- Nesting.cpp - A limit on how deeply IR nests -----------------------===//

#include "Support/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nsa;

Operation *nsa::findTooDeepOp(Operation *root) {
  SmallVector<std::pair<Operation *, unsigned>> pending = {{root, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > kMaxNesting)
      return op;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        pending.emplace_back(&inner, depth + 1);
  }
  return nullptr;
}

/// Bytecode is read without recursion. Any other fault is the real parser's to
/// report.
static bool isBytecodeTooDeep(llvm::MemoryBufferRef source,
                              const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  Block block;
  if (failed(readBytecodeFile(
          source, &block, ParserConfig(&context, /*verifyAfterParse=*/false))))
    return false;
  bool isTooDeep = false;
  // Destroying IR recurses too, unless it goes in slices.
  SmallVector<Operation *> slices;
  for (Operation &op : block)
    slices.push_back(&op);
  for (size_t next = 0; next < slices.size(); ++next) {
    while (Operation *deep = findTooDeepOp(slices[next])) {
      isTooDeep = true;
      deep->remove();
      slices.push_back(deep);
    }
  }
  for (Operation *slice : slices)
    slice->dropAllReferences();
  for (Operation *slice : slices)
    slice->erase();
  return isTooDeep;
}

/// The offset of the first bracket beyond the limit, or of the end.
static size_t findTooDeepBracket(StringRef text) {
  unsigned depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.drop_front(at);
    switch (rest.front()) {
    case '"':
      // A resource may be gigabytes long, and memchr is fast.
      do
        at = std::min(text.find('"', at + 1), text.size());
      while (at < text.size() &&
             (at - 1 - text.find_last_not_of('\\', at - 1)) % 2 != 0);
      break;
    case '/':
      if (rest.starts_with("//"))
        at = std::min(text.find('\n', at), text.size());
      break;
    case '-':
      at += rest.starts_with("->");
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (!rest.starts_with("<=") && ++depth > kMaxNesting)
        return at;
      break;
    case ')':
    case ']':
    case '}':
    case '>':
      depth -= depth > 0 && !rest.starts_with(">=");
      break;
    default:
      break;
    }
  }
  return text.size();
}

llvm::Error nsa::checkNesting(llvm::MemoryBufferRef source,
                              const DialectRegistry &registry) {
  std::string place = source.getBufferIdentifier().str();
  if (isBytecode(source)) {
    if (!isBytecodeTooDeep(source, registry))
      return llvm::Error::success();
  } else {
    StringRef before = source.getBuffer();
    before = before.take_front(findTooDeepBracket(before));
    if (before.size() == source.getBufferSize())
      return llvm::Error::success();
    place += ":" + llvm::utostr(before.count('\n') + 1) + ":" +
             llvm::utostr(before.size() - before.rfind('\n'));
  }
  return llvm::createStringError(place +
                                 ": error: regions and brackets nest "
                                 "deeper than the limit of " +
                                 Twine(kMaxNesting));
}
