//===- Names.h - What formulas call each size -------------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_SIZES_NAMES_H
#define LIB_DIALECT_NSA_SIZES_NAMES_H

#include "Dialect/NSA/Symbolic/TermPrinter.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::nsa::sizes {

/// Prints terms. A leaf that the user did not name gets a name when it first
/// appears: s0, s1 and so on, or R, R1 and so on if it depends on data.
class Names {
public:
  Names(TermPool &pool, const DenseMap<const Atom *, StringRef> &userNames);

  std::string print(Term term, SumStyle style = SumStyle::Expanded);
  /// The leaves that have appeared, in that order.
  ArrayRef<std::pair<const Atom *, std::string>> getLeaves() const {
    return names.getArrayRef();
  }

private:
  std::string getName(const Atom *leaf);

  TermPool &pool;
  const DenseMap<const Atom *, StringRef> &userNames;
  llvm::StringSet<> taken;
  llvm::MapVector<const Atom *, std::string> names;
  unsigned numPlain = 0, numFromData = 0;
};

} // namespace mlir::nsa::sizes

#endif // LIB_DIALECT_NSA_SIZES_NAMES_H
