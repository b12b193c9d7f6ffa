//===- Npy.h - NumPy's file format ------------------------------*- C++ -*-===//

#ifndef NSA_LIB_RUNNER_NPY_H
#define NSA_LIB_RUNNER_NPY_H

#include "Runner/Tensor.h"

namespace mlir::nsa {

/// Reads format versions 1 to 3, in either byte order and either layout. `path`
/// may be a pipe. An error does not name the file.
llvm::Expected<Tensor> readNpy(llvm::StringRef path);

void writeNpy(const Tensor &tensor, llvm::raw_ostream &os);

} // namespace mlir::nsa

#endif // NSA_LIB_RUNNER_NPY_H
