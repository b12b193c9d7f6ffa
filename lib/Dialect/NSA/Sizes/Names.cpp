//===- Names.cpp - What formulas call each size ---------------------------===//

#include "Dialect/NSA/Sizes/Names.h"

using namespace mlir;
using namespace mlir::nsa::sizes;

Names::Names(TermPool &pool, const DenseMap<const Atom *, StringRef> &userNames)
    : pool(pool), userNames(userNames) {
  taken.insert_range(llvm::make_second_range(userNames));
}

std::string Names::getName(const Atom *leaf) {
  std::string &name = names[leaf];
  if (name.empty())
    name = userNames.lookup(leaf);
  if (!name.empty())
    return name;
  do {
    if (!leaf->dependsOnData)
      name = "s" + std::to_string(numPlain++);
    else if (numFromData++ == 0)
      name = "R";
    else
      name = "R" + std::to_string(numFromData - 1);
  } while (taken.contains(name));
  return name;
}

std::string Names::print(Term term, SumStyle style) {
  return printTerm(pool, term, style,
                   [&](const Atom *leaf) { return getName(leaf); });
}
