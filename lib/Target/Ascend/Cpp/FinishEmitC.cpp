//===- FinishEmitC.cpp - What the C++ adds to the IR ----------------------===//

#include "Target/Ascend/Cpp/EmitCStages.h"
#include "Target/Ascend/Cpp/Spelling.h"
#include "mlir/Dialect/EmitC/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::ascend;

/// The most operators that one line of C++ nests.
static constexpr int kMaxExpressionDepth = 4;

static bool hasCppType(Value value, StringRef name) {
  auto type = dyn_cast<emitc::OpaqueType>(value.getType());
  return type && type.getValue() == name;
}

/// If `user` calls a function's body, has it take `tensor` over, so that the
/// callee can release or overwrite it.
static bool moveIntoCall(Operation *user, Value tensor) {
  auto call = dyn_cast<emitc::VerbatimOp>(user);
  if (!call || !call.getValue().starts_with(kBodyPrefix) ||
      llvm::count(call.getOperands(), tensor) != 1)
    return false;
  std::string format = call.getValue().str();
  size_t place = 0;
  for (Value argument : call.getOperands()) {
    place = format.find("{}", place + 1);
    if (argument == tensor)
      break;
  }
  call.setValue(format.replace(place, 2, "std::move({})"));
  return true;
}

/// Lets go of `tensor` after its last use, unless its scope ends there anyway.
static void
releaseAfterLastUse(Value tensor,
                    SmallVectorImpl<std::pair<Operation *, Value>> &releases) {
  Block *block = tensor.getParentBlock();
  Operation *last = tensor.getDefiningOp();
  for (Operation *user : tensor.getUsers()) {
    Operation *ancestor = block->findAncestorOpInBlock(*user);
    if (!last || last->isBeforeInBlock(ancestor))
      last = ancestor;
  }
  if (!last || moveIntoCall(last, tensor))
    return;
  // Nothing is allocated during the assignments that end a block.
  auto isAssignment = [](Operation &op) {
    auto verbatim = dyn_cast<emitc::VerbatimOp>(op);
    return isa<emitc::AssignOp, emitc::ReturnOp, emitc::YieldOp>(op) ||
           (verbatim && verbatim.getValue() == kAssignResult);
  };
  if (!std::all_of(std::next(last->getIterator()), block->end(), isAssignment))
    releases.emplace_back(last, tensor);
}

static void insertReleases(emitc::FuncOp function) {
  SmallVector<std::pair<Operation *, Value>> releases;
  auto visit = [&](ValueRange values) {
    for (Value value : values)
      if (hasCppType(value, "Tensor"))
        releaseAfterLastUse(value, releases);
  };
  visit(function.getArguments());
  function.walk([&](Operation *op) {
    visit(op->getResults());
    // A variable carries a value out of a region or a call, and is read once
    // for each time that it is assigned.
    auto load = dyn_cast<emitc::LoadOp>(op);
    if (load && hasCppType(load, "Tensor"))
      releases.emplace_back(load, load.getOperand());
  });

  OpBuilder builder(function.getContext());
  for (auto [op, tensor] : llvm::reverse(releases)) {
    builder.setInsertionPointAfter(op);
    emitc::VerbatimOp::create(builder, op->getLoc(), "release({});", tensor);
  }
}

/// Tells the stream where in the source the calls of `block` come from, for the
/// errors of CANN. `current` is what the stream is known to hold, or null.
static void insertLocations(Block &block, Value stream, LocationAttr &current) {
  auto usesStream = [&](Operation *op) {
    return llvm::is_contained(op->getOperands(), stream);
  };
  for (Operation &op : block) {
    // An op with regions often stems from one op of the source.
    bool isUsed = false, isMixed = false;
    op.walk([&](Operation *inner) {
      isUsed |= usesStream(inner);
      isMixed |= usesStream(inner) && inner->getLoc() != op.getLoc();
    });
    if (isUsed && !isMixed && current != op.getLoc()) {
      OpBuilder builder(&op);
      Value text =
          emitc::LiteralOp::create(builder, op.getLoc(), builder.getI64Type(),
                                   spellErrorPrefix(op.getLoc()));
      emitc::VerbatimOp::create(builder, op.getLoc(), "{}.errorPrefix = {};",
                                ValueRange{stream, text});
      current = op.getLoc();
    }
    if (!isMixed)
      continue;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        insertLocations(inner, stream, current = nullptr);
    current = nullptr;
  }
}

/// Joins scalar operators into expressions such as `(v2 - 32) / 16 + 1`.
static LogicalResult formExpressions(emitc::FuncOp function) {
  DenseMap<Value, int> depths;
  SmallVector<Operation *> operators;
  function.walk([&](emitc::CExpressionInterface op) {
    auto isLiteral = [](Value value) {
      return static_cast<bool>(value.getDefiningOp<emitc::LiteralOp>());
    };
    // A choice between literals has type `int` until it is assigned.
    if (op.hasSideEffects() || isa<emitc::ExpressionOp>(op->getParentOp()) ||
        !op->getResult(0).getType().isIntOrFloat() ||
        (isa<emitc::ConditionalOp>(*op) &&
         llvm::all_of(op->getOperands().drop_front(), isLiteral)))
      return;
    int depth = 1;
    for (Value operand : op->getOperands())
      if (operand.hasOneUse())
        depth = std::max(depth, depths.lookup(operand) + 1);
    if (depth > kMaxExpressionDepth)
      return;
    depths[op->getResult(0)] = depth;
    operators.push_back(op);
  });

  OpBuilder builder(function.getContext());
  for (Operation *op : operators)
    emitc::createExpression(op, builder);
  RewritePatternSet patterns(function.getContext());
  emitc::populateExpressionPatterns(patterns);
  // Folding a cast could leave an expression empty, which the emitter cannot
  // take.
  return applyPatternsGreedily(function, std::move(patterns),
                               GreedyRewriteConfig().enableFolding(false));
}

LogicalResult ascend::finishEmitC(emitc::FuncOp function) {
  if (failed(formExpressions(function)))
    return function.emitError("cannot form the C++ expressions");
  insertReleases(function);
  LocationAttr current;
  insertLocations(function.front(), function.getArgument(0), current);
  return success();
}
