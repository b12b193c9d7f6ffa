//===- ShapeEvaluator.h - What a shape rule runs on -------------*- C++ -*-===//
//
// A rule reads sizes, computes with them and states requirements, all through a
// ShapeEvaluator. This class works out what is known at compile time and leaves
// the rest unknown; its subclasses give IR or formulas for the rest. A host's
// rule may use the public members. The protected ones are no part of the API.
//
// The first broken requirement is kept and every call stays safe after it, so a
// rule reads as straight-line code.
//
//===----------------------------------------------------------------------===//

#ifndef DIALECT_NSA_SHAPE_SHAPEEVALUATOR_H
#define DIALECT_NSA_SHAPE_SHAPEEVALUATOR_H

#include "Dialect/NSA/IR/TypeInference.h"
#include "Dialect/NSA/Shape/Size.h"

#include <functional>

namespace mlir::nsa {

/// An operand as a rule sees it.
struct RuleOperand {
  unsigned index;
  StringRef name;
  /// Null if the operand is missing or is no tensor.
  TensorType type;
  Type elementType;
};

/// What a rule says about a result.
struct RuleResult {
  /// A limit on the result's first size: `dividend / divisor`, rounded down.
  struct RowBound {
    Size dividend;
    int64_t divisor;
  };

  /// The result's type, as far as it is known at compile time.
  TensorType getType() const;

  Type elementType;
  Attribute encoding;
  /// Absent if the rank is unknown.
  std::optional<Shape> shape;
  std::optional<RowBound> rowBound;
};

/// A requirement that is known to fail.
struct ShapeFault {
  std::string message;
  /// The facts about operands that make it fail.
  SmallVector<Origin, 2> origins;
};

class ShapeEvaluator {
public:
  /// `values`, if given, tell which operands are one and the same tensor.
  explicit ShapeEvaluator(ArrayRef<OperandInfo> operands,
                          std::optional<Chip> chip = std::nullopt,
                          ValueRange values = {})
      : operands(operands), chip(chip), values(values) {}
  /// Knows no more than the verifier does.
  explicit ShapeEvaluator(TypeRange operands)
      : operands(operands.begin(), operands.end()) {}

  /// Knows all that `op` shows: types, constant operands and the chip.
  explicit ShapeEvaluator(Operation *op);
  virtual ~ShapeEvaluator() = default;

  /// Runs the rule of `op` and sharpens its results by the declared ones.
  void run(ShapeRuleOpInterface op);
  /// Requires that the results agree with `declared`, and sharpens them by it.
  void expectResults(TypeRange declared);

  ArrayRef<RuleResult> getResults() const { return results; }
  const std::optional<ShapeFault> &getFault() const { return fault; }
  /// The operands that the rule has read entry by entry.
  ArrayRef<unsigned> getScannedOperands() const { return scannedOperands; }

  /// Whether every requirement is known to hold.
  bool isProven() const { return !fault && !hasOpenRequirement; }

  /// \name Inputs of a rule
  /// @{
  std::optional<Chip> getChip() const { return chip; }
  /// For an op with several optional operands: from now on an operand's index
  /// is its place in the op's definition, whichever others are absent.
  /// Sizes that an importer has left at 0 mean that the last ones are absent.
  void setOperandSegments(ArrayRef<int32_t> sizes) {
    if (llvm::any_of(sizes, [](int32_t size) { return size != 0; }))
      segments = sizes;
  }
  RuleOperand getOperand(unsigned index, StringRef name);
  std::optional<RuleOperand> getOptionalOperand(unsigned index, StringRef name);
  /// The value of a required attribute, which must be `minimum` or more.
  int64_t getAttribute(IntegerAttr attr, StringRef name, int64_t minimum);
  /// The shape of an operand that must have `rank`.
  Shape getShape(const RuleOperand &operand, int64_t rank);
  /// The shape of an operand of `minRank` or more, if its rank is known.
  std::optional<Shape> getShapeIfRanked(const RuleOperand &operand,
                                        int64_t minRank = 0);
  /// The value of an operand of type `index`.
  Size getIndex(unsigned operand);
  /// One element of an integer operand, at a position that is in bounds.
  Size getEntry(const RuleOperand &operand, ArrayRef<Size> position);

  using LoopStep = function_ref<Shape(Size position, Shape state)>;
  /// Passes `state` through `step` for each position below `count`. `reads` are
  /// the operands whose entries it gets, in nested loops too.
  Shape loop(const Size &count, ArrayRef<RuleOperand> reads, Shape state,
             LoopStep step);
  void forEach(const Size &count, ArrayRef<RuleOperand> reads,
               function_ref<void(Size position)> body);
  using ScanStep = function_ref<Shape(Size position, Size entry, Shape state)>;
  /// Passes `state` through `step` for each entry of a rank-1 integer operand.
  Shape scan(const RuleOperand &list, Shape state, ScanStep step);
  /// @}

  /// \name Arithmetic, signed and 64 bits wide
  /// A rule requires first that nothing overflows and no divisor is 0.
  /// @{
  Size add(const Size &lhs, const Size &rhs);
  Size sub(const Size &lhs, const Size &rhs);
  Size mul(const Size &lhs, const Size &rhs);
  /// Rounds towards zero.
  Size div(const Size &lhs, const Size &rhs);
  /// The groups that hold `size` things: a division that rounds up, and cannot
  /// overflow.
  Size countGroups(const Size &size, const Size &perGroup);
  Size min(const Size &lhs, const Size &rhs);
  Size max(const Size &lhs, const Size &rhs);
  Size product(ArrayRef<Size> sizes);
  Size select(Condition condition, const Size &ifTrue, const Size &ifFalse);
  Condition equal(const Size &lhs, const Size &rhs);
  Condition atMost(const Size &lhs, const Size &rhs);
  Condition either(Condition lhs, Condition rhs);
  Condition both(Condition lhs, Condition rhs);
  Condition isEmpty(ArrayRef<Size> shape);
  /// @}

  /// \name Requirements
  /// @{
  /// Each `{}` in `message` stands for the next of `sizes`. A proof names its
  /// requirement by the message, so one message must keep one meaning.
  void require(Condition condition, const Twine &message,
               ArrayRef<Size> sizes = {});
  /// The same for a condition that only rules out an overflow, and which a
  /// report of sizes therefore leaves out.
  void requireFit(Condition condition, const Twine &message,
                  ArrayRef<Size> sizes);
  /// Requires that `shape[dim]` of `operand` is `expected`, for the given
  /// `reason`, and returns the better known of the two.
  Size expectSize(const RuleOperand &operand, ArrayRef<Size> shape,
                  unsigned dim, const Size &expected, const Twine &reason);
  void expectSameElementType(const RuleOperand &operand,
                             const RuleOperand &model);
  /// Requires that the number of elements of `shape` fits in 64 bits.
  void expectCountable(ArrayRef<Size> shape, const Twine &what);
  /// `total + entry`, where `entry` is `list[position]`. Requires that it is
  /// not negative and that the sum fits in 64 bits.
  Size addCount(const RuleOperand &list, const Size &position,
                const Size &entry, const Size &total);
  /// The sum of a rank-1 integer operand, with the requirements of `addCount`.
  Size sumCounts(const RuleOperand &list);
  using SizeMap = std::function<Size(const Size &)>;
  /// Requires that no two positions below `count` have the same key, except for
  /// -1. A key is -1 or a row of a tensor, and follows from `reads`. `message`
  /// takes both positions and the key.
  void requireDistinct(const Size &count, ArrayRef<RuleOperand> reads,
                       const SizeMap &getKey, const Twine &message);
  /// @}

  RuleResult &addResult(Type elementType, std::optional<ArrayRef<Size>> shape);
  /// Adds a result with the element type and the encoding of `model`.
  void addResultLike(const RuleOperand &model,
                     std::optional<ArrayRef<Size>> shape);

protected:
  enum class Arithmetic : uint8_t { Add, Sub, Mul, Div, Min, Max };
  enum class Comparison : uint8_t { Equal, AtMost };
  enum class Logic : uint8_t { Either, Both };

  /// \name What stands in for anything not known at compile time
  /// @{
  virtual Size readRank(unsigned operand) { return {}; }
  virtual Size readSize(unsigned operand, int64_t dim) { return {}; }
  virtual Size readIndex(unsigned operand) { return {}; }
  virtual Size readEntry(unsigned operand, ArrayRef<Size> position) {
    return {};
  }
  virtual Size emit(Arithmetic kind, const Size &lhs, const Size &rhs) {
    return {};
  }
  virtual Condition emit(Comparison kind, const Size &lhs, const Size &rhs) {
    return {};
  }
  virtual Condition emit(Logic kind, Condition lhs, Condition rhs) {
    return {};
  }
  virtual Size emitSelect(Condition condition, const Size &ifTrue,
                          const Size &ifFalse) {
    return {};
  }
  virtual Shape emitLoop(const Size &count, ArrayRef<Size> state,
                         LoopStep step) {
    return Shape(state.size());
  }
  /// `checkedSum` scans the counts of `operand`, one by one.
  virtual Size emitSum(unsigned operand, function_ref<Size()> checkedSum) {
    return checkedSum();
  }
  /// A map from each key to its first position. Without one, that is searched.
  virtual SizeMap emitFirstPositions(const Size &count, const SizeMap &getKey) {
    return nullptr;
  }
  virtual void emitCheck(Condition condition, const Twine &message,
                         ArrayRef<Size> sizes) {}
  /// @}

  /// `message` with each known size in the place of its `{}`.
  static std::string substituteKnown(const Twine &message,
                                     ArrayRef<Size> sizes);

  Value getOperandValue(unsigned index) const { return values[index]; }
  /// Takes two sizes of operands as equal if `classes`, which has an entry for
  /// each size of each operand, has the same for both.
  void setEqualSizes(ArrayRef<int32_t> classes) { sizeClasses = classes; }

  /// Whether `emitCheck` is called for `requireFit`.
  bool isRulingOutOverflow = false;

private:
  void readShape(const RuleOperand &operand, ArrayRef<int64_t> sizes,
                 Shape &shape);
  Size compute(Arithmetic kind, const Size &lhs, const Size &rhs);
  bool areSame(const Size &lhs, const Size &rhs) const;
  std::optional<int32_t> getSizeClass(const Origin &origin) const;
  void expectResult(unsigned index, TensorType declared);
  void fail(const Twine &message, ArrayRef<Origin> origins = {});

  SmallVector<OperandInfo, 4> operands;
  std::optional<Chip> chip;
  ValueRange values;
  ArrayRef<int32_t> segments, sizeClasses;
  SmallVector<RuleResult, 2> results;
  SmallVector<unsigned, 2> scannedOperands;
  std::optional<ShapeFault> fault;
  bool hasOpenRequirement = false;
  bool isInEmittedLoop = false;
};

/// The types of `values`, with the elements of those that are constants.
SmallVector<OperandInfo, 4> describeOperands(ValueRange values);

} // namespace mlir::nsa

#endif // DIALECT_NSA_SHAPE_SHAPEEVALUATOR_H
