//===- Report.h - Printing and comparing results ----------------*- C++ -*-===//

#ifndef TOOLS_NSA_RUN_REPORT_H
#define TOOLS_NSA_RUN_REPORT_H

#include "nsa-run/Tensor.h"

namespace mlir::nsa {

/// Prints nested rows, as NumPy does. A long tensor shows only its edges.
void printTensor(const Tensor &tensor, llvm::raw_ostream &os);

/// An element matches if |found - expected| <= absolute + relative *
/// |expected|. What is left out follows from the result's type.
struct Tolerance {
  std::optional<double> relative, absolute;
};

/// Fails with the worst element, if any is off. NaN matches only NaN, and an
/// infinity only itself.
llvm::Error compareTensors(const Tensor &found, const Tensor &expected,
                           Tolerance tolerance);

} // namespace mlir::nsa

#endif // TOOLS_NSA_RUN_REPORT_H
