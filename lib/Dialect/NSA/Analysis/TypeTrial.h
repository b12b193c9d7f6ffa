//===- TypeTrial.h - Trying other types on an op ----------------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_TYPETRIAL_H
#define LIB_DIALECT_NSA_ANALYSIS_TYPETRIAL_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

#include <mutex>

namespace mlir::nsa::inference {

/// Gives an op other types for as long as it lives, and holds back the errors
/// that come of them. An op of another dialect can be asked in no other way,
/// since its verifier and its inference read types from the IR.
class TypeTrial {
public:
  TypeTrial(Operation *op, TypeRange operands, TypeRange results);
  ~TypeTrial();

  bool verifies() const;
  /// Like `verifies`, but without checking results against the op's inference.
  bool meetsConstraints() const;
  /// The last error's text, without the op's name.
  StringRef getError() const;

private:
  Operation *op;
  llvm::SmallDenseMap<Value, Type, 8> oldTypes;
  /// A value that is used twice cannot have two types, so one of its uses gets
  /// an argument of this block.
  Block standIns;
  SmallVector<std::pair<OpOperand *, Value>, 0> oldOperands;
  std::string error;
  std::lock_guard<std::mutex> lock;
  bool printedOps;
  ScopedDiagnosticHandler handler;
};

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_TYPETRIAL_H
