//===- Transfer.h - What one op says about its results ----------*- C++ -*-===//

#ifndef LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_TRANSFER_H
#define LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_TRANSFER_H

#include "Dialect/NSA/Shape/ShapeEvaluator.h"

namespace mlir::nsa::inference {

/// What holds for a value whenever it exists. It never says less than the
/// value's declared type. An empty fact means that no path to it is known.
struct Fact {
  explicit operator bool() const { return static_cast<bool>(type); }
  bool operator==(const Fact &other) const {
    return type == other.type && constant == other.constant;
  }
  bool operator!=(const Fact &other) const { return !(*this == other); }

  Type type = nullptr;
  /// The entries of an integer list, the value of an index, or null.
  Attribute constant = nullptr;
};

using Facts = SmallVector<Fact, 4>;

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
  /// Any other op of the tensor dialect.
  Tensor,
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

  std::vector<Entry> entries = std::vector<Entry>(256);
  Transfer uncached;
};

/// Runs the shape rule of an operator on `operands`.
ShapeEvaluator evaluateRule(Operation *op, ArrayRef<Fact> operands,
                            std::optional<Chip> chip);

/// Facts that say no more than `types`.
Facts getDeclaredFacts(TypeRange types);

SmallVector<Type> getTypes(ArrayRef<Fact> facts);

/// `declared` with the rank of `known`, but none of its sizes.
Type addRank(Type declared, Type known);

/// `declared` with the shape of `known`, whatever its element type; null if
/// they conflict. A type that is no tensor stays as it is.
Type addShape(Type declared, Type known);

} // namespace mlir::nsa::inference

#endif // LIB_DIALECT_NSA_TRANSFORMS_INFERENCE_TRANSFER_H
