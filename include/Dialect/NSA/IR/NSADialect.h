//===- NSADialect.h - The nsa dialect ---------------------------*- C++ -*-===//

#ifndef DIALECT_NSA_IR_NSADIALECT_H
#define DIALECT_NSA_IR_NSADIALECT_H

#include "mlir/IR/Dialect.h"

#include "Dialect/NSA/IR/NSADialect.h.inc"

#endif // DIALECT_NSA_IR_NSADIALECT_H
