//===- AscendDialect.h - The ascend dialect ---------------------*- C++ -*-===//

#ifndef DIALECT_ASCEND_IR_ASCENDDIALECT_H
#define DIALECT_ASCEND_IR_ASCENDDIALECT_H

#include "mlir/IR/Dialect.h"

#include "Dialect/Ascend/IR/AscendDialect.h.inc"

#endif // DIALECT_ASCEND_IR_ASCENDDIALECT_H
