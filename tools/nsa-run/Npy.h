//===- Npy.h - NumPy's file format ------------------------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_NPY_H
#define TOOLS_NSA_RUN_NPY_H

#include "nsa-run/Tensor.h"

namespace mlir::nsa {

/// Reads format versions 1 to 3, in either byte order and either layout. `path`
/// may be a pipe. An error does not name the file.
llvm::Expected<Tensor> readNpy(llvm::StringRef path);

void writeNpy(const Tensor &tensor, llvm::raw_ostream &os);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_NPY_H
