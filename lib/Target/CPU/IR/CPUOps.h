//===- CPUOps.h - What the CPU's passes tell each other ---------*- C++ -*-===//

#ifndef LIB_TARGET_CPU_IR_CPUOPS_H
#define LIB_TARGET_CPU_IR_CPUOPS_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Target/CPU/IR/CPUDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Target/CPU/IR/CPUAttributes.h.inc"

#define GET_OP_CLASSES
#include "Target/CPU/IR/CPUOps.h.inc"

#endif // LIB_TARGET_CPU_IR_CPUOPS_H
