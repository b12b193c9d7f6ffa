//===- Operators.h - From nsa operators to aclnn launches -------*- C++ -*-===//
//
// Each function fills the results of an op whose checks have passed, and
// bridges the gaps between that op and CANN's.
//
//===----------------------------------------------------------------------===//

#ifndef LIB_CONVERSION_NSATOASCEND_OPERATORS_H
#define LIB_CONVERSION_NSATOASCEND_OPERATORS_H

#include "Conversion/NSAToAscend/HostCodeBuilder.h"

namespace mlir::nsa {

/// A result's memory, and its sizes as the shape rule gave them.
struct Output {
  Value tensor;
  Shape shape;
};

void lowerToAscend(HostCodeBuilder &host, CompressOp op,
                   CompressOp::Adaptor operands, ArrayRef<Output> results);
void lowerToAscend(HostCodeBuilder &host, CompressGradOp op,
                   CompressGradOp::Adaptor operands, ArrayRef<Output> results);
void lowerToAscend(HostCodeBuilder &host, FeedsRepeatOp op,
                   FeedsRepeatOp::Adaptor operands, ArrayRef<Output> results,
                   bool usesCustomKernel);
void lowerToAscend(HostCodeBuilder &host, FillDiagonalV2Op op,
                   FillDiagonalV2Op::Adaptor operands,
                   ArrayRef<Output> results);
void lowerToAscend(HostCodeBuilder &host, GeluGradV2Op op,
                   GeluGradV2Op::Adaptor operands, ArrayRef<Output> results);

} // namespace mlir::nsa

#endif // LIB_CONVERSION_NSATOASCEND_OPERATORS_H
