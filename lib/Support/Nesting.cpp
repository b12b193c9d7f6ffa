//===- Nesting.cpp - A limit on how deeply IR nests -----------------------===//

#include "Support/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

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

/// The offset at which text nests beyond the limit, or that of its end. An
/// alias counts as what it stands for, and an affine operator as a level.
static size_t findTooDeepPlace(StringRef text) {
  unsigned depth = 0, operators = 0;
  llvm::StringMap<unsigned> aliasDepths;
  // The depth of the alias whose definition is being read.
  unsigned *aliasDepth = nullptr;
  auto exceedsLimit = [&](unsigned reached) {
    if (aliasDepth)
      *aliasDepth = std::max(*aliasDepth, reached);
    return reached > kMaxNesting;
  };
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.drop_front(at);
    switch (rest.front()) {
    case '#':
    case '!': {
      StringRef name = rest.take_front(rest.find_if_not(
          [](char c) {
            return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
          },
          1));
      if (depth == 0 && rest.drop_front(name.size()).ltrim().starts_with("="))
        aliasDepth = &aliasDepths[name];
      else if (exceedsLimit(depth + aliasDepths.lookup(name)))
        return at;
      at += name.size() - 1;
      break;
    }
    case '\n':
      if (depth == 0)
        aliasDepth = nullptr;
      break;
    case ',':
    case ':':
    case '=':
      operators = 0;
      break;
    case '"':
      // A resource may be gigabytes long, and memchr is fast.
      do
        at = std::min(text.find('"', at + 1), text.size());
      while (at < text.size() &&
             (at - 1 - text.find_last_not_of('\\', at)) % 2 != 0);
      break;
    case '/':
      if (rest.starts_with("//"))
        at = std::min(text.find('\n', at), text.size());
      break;
    case '+':
    case '-':
      if (rest.starts_with("->"))
        ++at;
      else if (++operators > kMaxNesting)
        return at;
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (!rest.starts_with("<=") && exceedsLimit(++depth))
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
    before = before.take_front(findTooDeepPlace(before));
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
