//===- Transfer.h - What one op says about its results ----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_ANALYSIS_TRANSFER_H
#define LIB_DIALECT_NSA_ANALYSIS_TRANSFER_H

#include "Dialect/NSA/Analysis/Fact.h"
#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa::inference {

/// How inference understands an op.
enum class OpKind : uint8_t {
  /// Not at all: its operands and results keep their types.
  Opaque,
  /// It hands values on unchanged, as a branch, a loop or a return does.
  Forwarding,
  Call,
  /// A constant integer list or index.
  Constant,
  /// One of this dialect's operators.
  Operator,
  Cast,
  /// Arithmetic on indices, which may be sizes.
  IndexArithmetic,
  /// Its tensors all have one shape, as those of an elementwise op do.
  SameShape,
  /// Each result has the shape of a destination operand.
  DestinationStyle,
  /// A tensor or linalg op, for which we have a shape rule.
  Upstream,
  /// It has one of MLIR's type inference interfaces.
  Inferring,
};

/// The kind of an op that is not `Forwarding`.
OpKind classify(Operation *op);

/// The facts about an op's results, unless it has a fault.
struct Transfer {
  Facts results;
  std::optional<ShapeFault> fault = std::nullopt;
};

/// Applies `op`, which is no call, to facts about all of its operands.
Transfer transfer(Operation *op, OpKind kind, ArrayRef<Fact> operands,
                  std::optional<Chip> chip);

/// `transfer` that remembers some answers, as a model repeats its layers.
class TransferCache {
public:
  /// The answer is valid until the next call.
  const Transfer &get(Operation *op, OpKind kind, ArrayRef<Fact> operands,
                      std::optional<Chip> chip);

private:
  struct Entry {
    Operation *op = nullptr;
    Facts operands;
    std::optional<Chip> chip;
    Transfer answer;
  };

  static constexpr unsigned kNumEntries = 256;

  std::vector<Entry> entries = std::vector<Entry>(kNumEntries);
  Transfer uncached;
};

/// Runs the shape rule of an `Operator` or `Upstream` op on `operands`.
ShapeEvaluator evaluateRule(Operation *op, ArrayRef<Fact> operands,
                            std::optional<Chip> chip);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_ANALYSIS_TRANSFER_H
