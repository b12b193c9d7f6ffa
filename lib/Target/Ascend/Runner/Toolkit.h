//===- Toolkit.h - Building C++ against CANN or the stand-in ----*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_RUNNER_TOOLKIT_H
#define LIB_TARGET_ASCEND_RUNNER_TOOLKIT_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::nsa {

class Toolkit {
public:
  /// Loads the libraries under $ASCEND_HOME_PATH, or else those of the stand-in
  /// that is installed with the running program.
  static llvm::Expected<Toolkit> load();

  /// Compiles and loads `source`, and gives the address of its `symbol`.
  llvm::Expected<void *> build(llvm::StringRef source,
                               const std::string &symbol) const;

  /// A function of the toolkit's libraries, or null.
  void *lookUp(const char *symbol) const;

  llvm::StringRef getRoot() const { return root; }

private:
  std::string root;
  std::vector<std::string> libraries;
  std::vector<void *> handles;
};

} // namespace mlir::nsa

#endif // LIB_TARGET_ASCEND_RUNNER_TOOLKIT_H
