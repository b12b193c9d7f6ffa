//===- Transfer.cpp - What one op says about its results ------------------===//

#include "Dialect/NSA/Analysis/Transfer.h"

#include "Dialect/NSA/Analysis/Rules.h"
#include "Dialect/NSA/Shape/TypeMerging.h"
#include "Dialect/NSA/Shape/UpstreamRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nsa;
using namespace mlir::nsa::inference;

ShapeEvaluator inference::evaluateRule(Operation *op, ArrayRef<Fact> operands,
                                       std::optional<Chip> chip) {
  SmallVector<OperandInfo, 4> infos;
  for (const Fact &operand : operands)
    infos.emplace_back(operand.type, operand.constant);
  ShapeEvaluator evaluator(infos, chip);
  if (auto nsaOperator = dyn_cast<ShapeRuleOpInterface>(op))
    evaluator.run(nsaOperator);
  else
    runUpstreamRule(evaluator, op);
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

static Transfer transferUpstream(Operation *op, ArrayRef<Fact> operands) {
  Transfer outcome = transferOperator(op, operands, std::nullopt);
  if (outcome.fault || outcome.results.size() == op->getNumResults())
    return outcome;
  outcome = keepDeclared(op);
  auto type = dyn_cast<RankedTensorType>(operands.front().type);
  if (isa<tensor::DimOp>(op) && type)
    if (auto dim = dyn_cast_if_present<IntegerAttr>(operands[1].constant);
        dim && !type.isDynamicDim(dim.getInt()))
      outcome.results.front().constant =
          IntegerAttr::get(dim.getType(), type.getDimSize(dim.getInt()));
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
static Transfer failOnShapes(ArrayRef<Fact> operands, unsigned last) {
  unsigned first = 0;
  while (addShape(operands[first].type, operands[last].type))
    ++first;
  Type lhs = operands[first].type, rhs = operands[last].type;
  int dim = findConflict(lhs, rhs);
  return fail(llvm::formatv("expected operands of one shape, but operand #{0} "
                            "is {1} and operand #{2} is {3}: {4}",
                            first, lhs, last, rhs,
                            describeConflict(lhs, rhs, dim)),
              {{first, dim}, {last, dim}});
}

static Transfer transferSameShape(Operation *op, ArrayRef<Fact> operands) {
  Type merged;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (!isa<TensorType>(operand.type))
      continue;
    merged = merged ? addShape(merged, operand.type) : operand.type;
    if (!merged)
      return failOnShapes(operands, index);
  }
  return sharpenResults(op, SmallVector<Type>(op->getNumResults(), merged));
}

static Transfer transferDestinationStyle(DestinationStyleOpInterface op,
                                         ArrayRef<Fact> operands) {
  SmallVector<Type> types;
  for (OpResult result : op->getResults())
    types.push_back(
        operands[op.getTiedOpOperand(result)->getOperandNumber()].type);
  return sharpenResults(op, types);
}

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

static bool canBearOnShapes(Type type) {
  if (type.isIndex())
    return true;
  auto list = dyn_cast<RankedTensorType>(type);
  return list && list.getRank() != 0 &&
         (list.getElementType().isIndex() ||
          list.getElementType().isInteger(32) ||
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
  if (findUpstreamRule(op))
    return OpKind::Upstream;
  if (auto style = dyn_cast<DestinationStyleOpInterface>(op);
      style && style.hasPureTensorSemantics() &&
      style.getNumDpsInits() == op->getNumResults())
    return OpKind::DestinationStyle;
  if (isa<tensor::BitcastOp>(op))
    return OpKind::SameShape;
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
    // Poison is a constant too.
    if (!isa_and_present<IntegerAttr, ElementsAttr>(constant))
      return keepDeclared(op);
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
  case OpKind::Upstream:
    return transferUpstream(op, operands);
  case OpKind::Inferring:
    return transferInferring(op, operands);
  }
  llvm_unreachable("unknown kind of op");
}

/// Whether two ops have the same name, properties and result types.
static bool areAlike(Operation *lhs, Operation *rhs) {
  if (lhs->getName() != rhs->getName() ||
      lhs->getNumResults() != rhs->getNumResults())
    return false;
  for (unsigned index : llvm::seq(lhs->getNumResults()))
    if (lhs->getResult(index).getType() != rhs->getResult(index).getType())
      return false;
  return lhs->getName().compareOpProperties(lhs->getPropertiesStorage(),
                                            rhs->getPropertiesStorage());
}

const Transfer &TransferCache::get(Operation *op, OpKind kind,
                                   ArrayRef<Fact> operands,
                                   std::optional<Chip> chip) {
  // An op of another dialect may look at more than its types and properties.
  if (kind != OpKind::Operator || operands.empty())
    return uncached = transfer(op, kind, operands, chip);

  std::pair key(op->getName(), operands.front().type);
  Entry &entry =
      entries[DenseMapInfo<decltype(key)>::getHashValue(key) % kNumEntries];
  if (!entry.op || entry.chip != chip || ArrayRef(entry.operands) != operands ||
      !areAlike(entry.op, op))
    entry = {op, Facts(operands), chip, transfer(op, kind, operands, chip)};
  return entry.answer;
}
