//===- Transfer.cpp - What one op says about its results ------------------===//

#include "Dialect/NSA/Transforms/Inference/Transfer.h"

#include "Dialect/NSA/Shape/TypeMerging.h"
#include "Dialect/NSA/Transforms/Inference/TypeTrial.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

Facts inference::getDeclaredFacts(TypeRange types) {
  return llvm::map_to_vector<4>(types, [](Type type) { return Fact{type}; });
}

SmallVector<Type> inference::getTypes(ArrayRef<Fact> facts) {
  return llvm::map_to_vector(facts, [](const Fact &fact) { return fact.type; });
}

Type inference::addRank(Type declared, Type known) {
  auto ranked = dyn_cast<RankedTensorType>(known);
  if (!ranked || !isa<UnrankedTensorType>(declared))
    return declared;
  return ranked.clone(SmallVector<int64_t>(ranked.getRank(), kDynamic));
}

Type inference::addShape(Type declared, Type known) {
  auto tensor = dyn_cast<TensorType>(declared);
  auto ranked = dyn_cast<RankedTensorType>(known);
  if (!tensor || !ranked)
    return declared;
  if (ranked.getElementType() != tensor.getElementType())
    ranked = ranked.clone(tensor.getElementType());
  return getMostSpecificType(declared, ranked);
}

static Transfer keepDeclared(Operation *op) {
  return {getDeclaredFacts(op->getResultTypes())};
}

static Transfer fail(std::string message, ArrayRef<Origin> origins) {
  return {{}, ShapeFault{std::move(message), SmallVector<Origin, 2>(origins)}};
}

/// The first dimension in which two ranked types conflict, or `Origin::kRank`.
static int findConflict(Type lhs, Type rhs) {
  ArrayRef<int64_t> a = cast<TensorType>(lhs).getShape();
  ArrayRef<int64_t> b = cast<TensorType>(rhs).getShape();
  if (a.size() == b.size())
    for (size_t dim = 0; dim < a.size(); ++dim)
      if (a[dim] != b[dim] && a[dim] != kDynamic && b[dim] != kDynamic)
        return dim;
  return Origin::kRank;
}

/// Says how `lhs` and `rhs` differ in `dim`.
static std::string describeConflict(Type lhs, Type rhs, int dim) {
  auto a = cast<TensorType>(lhs), b = cast<TensorType>(rhs);
  if (dim == Origin::kRank)
    return llvm::formatv("rank {0} against {1}", a.getRank(), b.getRank());
  return llvm::formatv("size {0} against {1} in dimension {2}",
                       a.getDimSize(dim), b.getDimSize(dim), dim);
}

/// Origins that stand for the operands' whole types.
static SmallVector<Origin> blameOperands(ArrayRef<Fact> operands) {
  SmallVector<Origin> origins;
  for (auto [index, operand] : llvm::enumerate(operands))
    if (isa<RankedTensorType>(operand.type))
      origins.push_back({static_cast<unsigned>(index), Origin::kRank});
  return origins;
}

/// Adds the shapes of `inferred` to the declared results of `op`.
static Transfer sharpenResults(Operation *op, TypeRange inferred,
                               ArrayRef<Fact> operands) {
  Transfer outcome;
  for (auto [index, declared, type] :
       llvm::enumerate(op->getResultTypes(), inferred)) {
    outcome.results.push_back({addShape(declared, type)});
    if (!outcome.results.back())
      return fail(
          llvm::formatv(
              "inferred {0} for result #{1}, which is incompatible "
              "with its declared type {2}: {3}",
              type, index, declared,
              describeConflict(type, declared, findConflict(type, declared))),
          blameOperands(operands));
  }
  return outcome;
}

//===----------------------------------------------------------------------===//
// Operators, casts and elementwise ops
//===----------------------------------------------------------------------===//

ShapeEvaluator inference::evaluateRule(Operation *op, ArrayRef<Fact> operands,
                                       std::optional<Chip> chip) {
  SmallVector<OperandInfo, 4> infos;
  for (const Fact &operand : operands)
    infos.emplace_back(operand.type, operand.constant);
  ShapeEvaluator evaluator(infos, chip);
  evaluator.run(cast<ShapeRuleOpInterface>(op));
  return evaluator;
}

static Transfer transferOperator(Operation *op, ArrayRef<Fact> operands,
                                 std::optional<Chip> chip) {
  ShapeEvaluator evaluator = evaluateRule(op, operands, chip);
  Transfer outcome{{}, evaluator.getFault()};
  if (!outcome.fault)
    for (const RuleResult &result : evaluator.getResults())
      outcome.results.push_back({result.getType()});
  return outcome;
}

static Transfer transferCast(Operation *op, const Fact &source) {
  Type declared = op->getResult(0).getType();
  if (Type type = getMostSpecificType(declared, source.type))
    return {{{type, source.constant}}};
  int dim = findConflict(source.type, declared);
  return fail(llvm::formatv("inferred {0} for its source, which is "
                            "incompatible with its result type {1}: {2}",
                            source.type, declared,
                            describeConflict(source.type, declared, dim)),
              Origin{0, dim});
}

/// Reports the earlier operand that operand `last` conflicts with.
static Transfer failOnShapes(ArrayRef<Fact> operands, ArrayRef<Type> shapes,
                             unsigned last, StringRef expectation) {
  unsigned first = 0;
  while (addShape(shapes[first], shapes[last]))
    ++first;
  int dim = findConflict(shapes[first], shapes[last]);
  return fail(llvm::formatv("expected {0}, but operand #{1} is {2} and operand "
                            "#{3} is {4}: {5}",
                            expectation, first, operands[first].type, last,
                            operands[last].type,
                            describeConflict(shapes[first], shapes[last], dim)),
              {{first, dim}, {last, dim}});
}

/// Finds what `shapes`, one for each operand, say together, and gives it to
/// `finish`. At least one of them is a tensor.
static Transfer mergeShapes(ArrayRef<Fact> operands, ArrayRef<Type> shapes,
                            StringRef expectation,
                            function_ref<Transfer(Type)> finish) {
  Type merged;
  for (auto [index, shape] : llvm::enumerate(shapes)) {
    if (!isa<TensorType>(shape))
      continue;
    merged = merged ? addShape(merged, shape) : shape;
    if (!merged)
      return failOnShapes(operands, shapes, index, expectation);
  }
  return finish(merged);
}

static Transfer transferSameShape(Operation *op, ArrayRef<Fact> operands) {
  return mergeShapes(
      operands, getTypes(operands), "operands of one shape", [&](Type shape) {
        return sharpenResults(op, SmallVector<Type>(op->getNumResults(), shape),
                              operands);
      });
}

static Transfer transferDestinationStyle(DestinationStyleOpInterface op,
                                         ArrayRef<Fact> operands) {
  SmallVector<Type> types;
  for (OpResult result : op->getResults())
    types.push_back(
        operands[op.getTiedOpOperand(result)->getOperandNumber()].type);
  return sharpenResults(op, types, operands);
}

//===----------------------------------------------------------------------===//
// Sizes as values, and the tensor dialect
//===----------------------------------------------------------------------===//

static Transfer transferIndexArithmetic(Operation *op,
                                        ArrayRef<Fact> operands) {
  SmallVector<OpFoldResult, 1> folded;
  Attribute constants[] = {operands[0].constant, operands[1].constant};
  if (!llvm::all_of(constants, llvm::IsaAndPresentPred<IntegerAttr>) ||
      failed(op->fold(constants, folded)) || folded.empty())
    return keepDeclared(op);
  // A folder answers x + 0 with the value x.
  auto constant = dyn_cast<Attribute>(folded.front());
  for (auto [value, known] : llvm::zip_equal(op->getOperands(), constants))
    if (dyn_cast<Value>(folded.front()) == value)
      constant = known;
  return {{{operands[0].type, dyn_cast_if_present<IntegerAttr>(constant)}}};
}

static int64_t addSizes(int64_t lhs, int64_t rhs) {
  if (lhs == kDynamic || rhs == kDynamic)
    return kDynamic;
  return llvm::checkedAdd(lhs, rhs).value_or(kDynamic);
}

static int64_t multiplySizes(int64_t lhs, int64_t rhs) {
  if (lhs == kDynamic || rhs == kDynamic)
    return kDynamic;
  return llvm::checkedMul(lhs, rhs).value_or(kDynamic);
}

namespace {
/// The rules of the tensor dialect's ops, which have no inference interface.
class TensorRules {
public:
  TensorRules(Operation *op, ArrayRef<Fact> operands)
      : op(op), operands(operands) {}

  Transfer apply() const {
    return TypeSwitch<Operation *, Transfer>(op)
        .Case([&](tensor::DimOp) { return readSize(); })
        .Case([&](tensor::ConcatOp concat) { return join(concat.getDim()); })
        .Case([&](tensor::CollapseShapeOp reshape) { return merge(reshape); })
        .Case([&](tensor::PadOp pad) { return widen(pad); })
        .Case([&](tensor::ExpandShapeOp reshape) {
          return yield(
              fill(reshape.getStaticOutputShape(), reshape.getOutputShape()));
        })
        .Case([&](tensor::ExtractSliceOp slice) {
          return yield(fill(slice.getType().getShape(), slice.getSizes()));
        })
        .Case<tensor::EmptyOp, tensor::SplatOp>([&](auto sized) {
          return yield(
              fill(sized.getType().getShape(), sized.getDynamicSizes()));
        })
        .Case([&](tensor::GenerateOp sized) {
          return yield(
              fill(sized.getType().getShape(), sized.getDynamicExtents()));
        })
        .Default(keepDeclared);
  }

private:
  ArrayRef<int64_t> getShape(unsigned operand) const {
    return cast<RankedTensorType>(operands[operand].type).getShape();
  }

  int64_t getIndex(unsigned operand) const {
    auto index = dyn_cast_if_present<IntegerAttr>(operands[operand].constant);
    return index ? index.getInt() : kDynamic;
  }

  /// `sizes` with what is known of `values` in its dynamic places.
  SmallVector<int64_t> fill(ArrayRef<int64_t> sizes,
                            OperandRange values) const {
    SmallVector<int64_t> filled(sizes);
    unsigned next = 0;
    for (int64_t &size : filled)
      if (size == kDynamic && next < values.size())
        size = getIndex(values.getBeginOperandIndex() + next++);
    return filled;
  }

  Transfer yield(SmallVector<int64_t> shape) const {
    for (int64_t &size : shape)
      if (size < 0)
        size = kDynamic;
    Type type = cast<TensorType>(op->getResult(0).getType()).clone(shape);
    return sharpenResults(op, type, operands);
  }

  Transfer readSize() const {
    auto type = dyn_cast<RankedTensorType>(operands[0].type);
    int64_t dim = getIndex(1);
    if (!type || dim < 0 || dim >= type.getRank() || type.isDynamicDim(dim))
      return keepDeclared(op);
    Type index = operands[1].type;
    return {{{index, IntegerAttr::get(index, type.getDimSize(dim))}}};
  }

  Transfer join(unsigned dim) const {
    int64_t total = 0;
    SmallVector<Type> others;
    for (const Fact &operand : operands) {
      auto type = cast<RankedTensorType>(operand.type);
      total = addSizes(total, type.getDimSize(dim));
      SmallVector<int64_t> shape(type.getShape());
      shape[dim] = kDynamic;
      others.push_back(type.clone(shape));
    }
    return mergeShapes(operands, others, "equal sizes in the other dimensions",
                       [&](Type merged) {
                         SmallVector<int64_t> shape(
                             cast<TensorType>(merged).getShape());
                         shape[dim] = total;
                         return yield(shape);
                       });
  }

  Transfer merge(tensor::CollapseShapeOp reshape) const {
    SmallVector<int64_t> shape;
    for (ArrayRef<int64_t> group : reshape.getReassociationIndices()) {
      int64_t &size = shape.emplace_back(1);
      for (int64_t dim : group)
        size = multiplySizes(size, getShape(0)[dim]);
    }
    return yield(shape);
  }

  Transfer widen(tensor::PadOp pad) const {
    SmallVector<int64_t> shape(getShape(0));
    SmallVector<int64_t> lows = fill(pad.getStaticLow(), pad.getLow());
    SmallVector<int64_t> highs = fill(pad.getStaticHigh(), pad.getHigh());
    for (auto [size, low, high] : llvm::zip_equal(shape, lows, highs))
      size = addSizes(addSizes(size, low), high);
    return yield(shape);
  }

  Operation *op;
  ArrayRef<Fact> operands;
};
} // namespace

//===----------------------------------------------------------------------===//
// Ops with an inference interface
//===----------------------------------------------------------------------===//

/// Whether `op` allows the ranks of `operands`. Its inference may rely on that.
static bool allowsRanks(Operation *op, ArrayRef<Fact> operands) {
  SmallVector<Type> declared(op->getOperandTypes()), ranked;
  for (auto [type, operand] : llvm::zip_equal(declared, operands))
    ranked.push_back(addRank(type, operand.type));
  SmallVector<Type> results(op->getResultTypes());
  if (ranked == declared || TypeTrial(op, ranked, results).meetsConstraints())
    return true;
  // The op may only want a result to keep the type of an operand.
  for (Type &result : results)
    if (const Type *same = llvm::find(declared, result); same != declared.end())
      result = ranked[same - declared.begin()];
  return TypeTrial(op, ranked, results).meetsConstraints();
}

/// Asks `op` for its result types, given the types that its operands have now.
static FailureOr<SmallVector<Type>> callInterface(Operation *op) {
  if (op->hasTrait<OpTrait::ResultsBroadcastableShape>() &&
      failed(OpTrait::impl::verifyCompatibleOperandBroadcast(op)))
    return failure();

  SmallVector<Type> types;
  SmallVector<ShapedTypeComponents> shapes;
  auto shaped = dyn_cast<InferShapedTypeOpInterface>(op);
  if (shaped && succeeded(shaped.inferReturnTypeComponents(
                    op->getContext(), op->getLoc(), op->getOperands(),
                    op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                    op->getRegions(), shapes))) {
    auto isSize = [](int64_t size) { return size >= 0 || size == kDynamic; };
    for (auto [shape, declared] : llvm::zip(shapes, op->getResultTypes())) {
      auto tensor = dyn_cast<TensorType>(declared);
      bool isUseful =
          tensor && shape.hasRank() && llvm::all_of(shape.getDims(), isSize);
      types.push_back(isUseful ? tensor.clone(shape.getDims()) : declared);
    }
  } else if (auto typed = dyn_cast<InferTypeOpInterface>(op)) {
    if (failed(typed.inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return failure();
  }
  if (types.size() != op->getNumResults())
    return failure();
  return types;
}

static Transfer transferInferring(Operation *op, ArrayRef<Fact> operands) {
  if (!allowsRanks(op, operands))
    return keepDeclared(op);

  std::string error;
  auto infer = [&](TypeRange types) {
    TypeTrial trial(op, types, op->getResultTypes());
    FailureOr<SmallVector<Type>> inferred = callInterface(op);
    if (failed(inferred))
      error = trial.getError();
    return inferred;
  };
  FailureOr<SmallVector<Type>> inferred = infer(getTypes(operands));
  if (succeeded(inferred))
    return sharpenResults(op, *inferred, operands);
  // An op also fails when it merely cannot tell.
  if (error.empty() || failed(infer(op->getOperandTypes())))
    return keepDeclared(op);

  llvm::raw_string_ostream message(error);
  message << ", given the inferred operand types ";
  llvm::interleaveComma(getTypes(operands), message);
  return fail(error, blameOperands(operands));
}

//===----------------------------------------------------------------------===//
// Dispatch
//===----------------------------------------------------------------------===//

static bool canBearOnShapes(Type type) {
  if (type.isIndex())
    return true;
  auto list = dyn_cast<RankedTensorType>(type);
  return list && list.getRank() == 1 &&
         (list.getElementType().isInteger(32) ||
          list.getElementType().isInteger(64));
}

OpKind inference::classify(Operation *op) {
  if (isa<ShapeRuleOpInterface>(op))
    return OpKind::Operator;
  if (isa<tensor::CastOp>(op))
    return OpKind::Cast;
  if (!op->isRegistered() || op->hasTrait<OpTrait::IsTerminator>())
    return OpKind::Opaque;
  if (isa<CallOpInterface>(op))
    return OpKind::Call;
  if (op->hasTrait<OpTrait::ConstantLike>())
    return canBearOnShapes(op->getResult(0).getType()) ? OpKind::Constant
                                                       : OpKind::Opaque;
  if (isa<arith::ArithDialect>(op->getDialect()) && op->getNumOperands() == 2 &&
      op->getNumResults() == 1 && op->getResult(0).getType().isIndex())
    return OpKind::IndexArithmetic;

  bool takesTensor =
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
  bool givesTensor =
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  // A symbol user's types are checked against its symbol, where no trial looks.
  if ((!takesTensor && !givesTensor) || isa<SymbolUserOpInterface>(op))
    return OpKind::Opaque;
  if (auto style = dyn_cast<DestinationStyleOpInterface>(op);
      style && style.hasPureTensorSemantics() &&
      style.getNumDpsInits() == op->getNumResults())
    return OpKind::DestinationStyle;
  if (isa<tensor::BitcastOp>(op))
    return OpKind::SameShape;
  if (isa<tensor::TensorDialect>(op->getDialect()))
    return OpKind::Tensor;
  if (op->getNumRegions() != 0)
    return OpKind::Opaque;
  if (takesTensor && givesTensor &&
      (op->hasTrait<OpTrait::Elementwise>() ||
       op->hasTrait<OpTrait::SameOperandsAndResultShape>()))
    return OpKind::SameShape;
  if (isa<InferTypeOpInterface, InferShapedTypeOpInterface>(op))
    return OpKind::Inferring;
  return OpKind::Opaque;
}

Transfer inference::transfer(Operation *op, OpKind kind,
                             ArrayRef<Fact> operands,
                             std::optional<Chip> chip) {
  switch (kind) {
  case OpKind::Opaque:
  case OpKind::Forwarding:
  case OpKind::Call:
    return keepDeclared(op);
  case OpKind::Constant: {
    Attribute constant;
    matchPattern(op, m_Constant(&constant));
    return {{{op->getResult(0).getType(), constant}}};
  }
  case OpKind::Operator:
    return transferOperator(op, operands, chip);
  case OpKind::Cast:
    return transferCast(op, operands.front());
  case OpKind::IndexArithmetic:
    return transferIndexArithmetic(op, operands);
  case OpKind::SameShape:
    return transferSameShape(op, operands);
  case OpKind::DestinationStyle:
    return transferDestinationStyle(cast<DestinationStyleOpInterface>(op),
                                    operands);
  case OpKind::Tensor:
    return TensorRules(op, operands).apply();
  case OpKind::Inferring:
    return transferInferring(op, operands);
  }
  llvm_unreachable("unknown kind of op");
}

const Transfer &TransferCache::get(Operation *op, OpKind kind,
                                   ArrayRef<Fact> operands,
                                   std::optional<Chip> chip) {
  // An op of another dialect may look at more than its types and properties.
  if (kind != OpKind::Operator)
    return uncached = transfer(op, kind, operands, chip);

  OperationName name = op->getName();
  Entry &entry =
      entries[llvm::hash_combine(name, operands.front().type) % entries.size()];
  if (!entry.op || entry.op->getName() != name || entry.chip != chip ||
      ArrayRef(entry.operands) != operands ||
      entry.op->getResultTypes() != op->getResultTypes() ||
      !name.compareOpProperties(entry.op->getPropertiesStorage(),
                                op->getPropertiesStorage()))
    entry = {op, Facts(operands), chip, transfer(op, kind, operands, chip)};
  return entry.answer;
}
