//===- Declaration.cpp - Reading and verifying named sizes ----------------===//

#include "Dialect/NSA/Shape/Declaration.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr StringLiteral kSizesName = NSADialect::kSizesAttrName;
static constexpr StringLiteral kAssumeName = NSADialect::kAssumeAttrName;

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

LogicalResult SizeDeclaration::verifyNames(const Formula &formula,
                                           Location loc) const {
  for (const Formula::Step &step : formula.steps)
    if (step.kind == Formula::Step::Name && !names.contains(step.name))
      return emitError(loc, "unknown size '")
             << step.name << "' in \"" << formula.text
             << "\"; a name must stand alone as the size of some argument";
  return success();
}

LogicalResult SizeDeclaration::parse(ArrayRef<Attribute> sizes,
                                     Attribute assume, Location loc) {
  for (auto [number, entry, attr] : llvm::enumerate(entries, sizes)) {
    auto text = dyn_cast<StringAttr>(attr);
    if (!text)
      return emitError(entry.loc, "expected '")
             << kSizesName << "' to be a string, but found " << attr;
    if (llvm::Error error = parseSizes(text).moveInto(entry.sizes))
      return emitError(entry.loc, "cannot read '")
             << kSizesName << "' of " << entry.label << ", " << text << ": "
             << llvm::toString(std::move(error));
    if (entry.isIndex && entry.sizes.size() != 1)
      return emitError(entry.loc, "expected one entry for the index ")
             << entry.label << ", but found " << text;
    for (auto [dim, size] : llvm::enumerate(entry.sizes))
      if (StringRef name = size.getLoneName(); !name.empty())
        names.insert({name, {unsigned(number), unsigned(dim)}});
  }
  for (const Entry &entry : entries)
    for (const Formula &size : entry.sizes)
      if (failed(verifyNames(size, entry.loc)))
        return failure();
  if (!assume)
    return success();

  auto list = dyn_cast<ArrayAttr>(assume);
  if (!list || !llvm::all_of(list, llvm::IsaPred<StringAttr>))
    return emitError(loc, "expected '")
           << kAssumeName << "' to be a list of strings, but found " << assume;
  for (auto text : list.getAsRange<StringAttr>()) {
    auto chain = parseComparisons(text);
    if (!chain)
      return emitError(loc, "cannot read '")
             << kAssumeName << "' " << text << ": "
             << llvm::toString(chain.takeError());
    llvm::append_range(assumptions, *chain);
  }
  return success(llvm::all_of(assumptions, [&](const Comparison &assumption) {
    return succeeded(verifyNames(assumption.lhs, loc)) &&
           succeeded(verifyNames(assumption.rhs, loc));
  }));
}

FailureOr<SizeDeclaration> SizeDeclaration::read(FunctionOpInterface function) {
  SizeDeclaration declaration;
  SmallVector<Attribute> sizes;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    Attribute text = function.getArgAttr(index, kSizesName);
    if (!text)
      continue;
    Location loc = function.getLoc();
    if (!function.isExternal() &&
        !isa<UnknownLoc>(function.getArgument(index).getLoc()))
      loc = function.getArgument(index).getLoc();
    if (!isa<BaseMemRefType, TensorType>(type))
      return emitError(loc, "expected '")
             << kSizesName << "' on a tensor, but argument #" << index
             << " has type " << type;
    sizes.push_back(text);
    declaration.entries.push_back({unsigned(index), /*isIndex=*/false,
                                   "argument #" + std::to_string(index), loc});
  }
  if (failed(declaration.parse(sizes, function->getAttr(kAssumeName),
                               function.getLoc())))
    return failure();
  return declaration;
}

/// An argument goes by its number in the signature.
static std::string describeOperand(OpOperand &operand) {
  Value value = operand.get();
  if (auto cast = value.getDefiningOp<tensor::CastOp>())
    value = cast.getSource();
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && argument.getOwner()->isEntryBlock() &&
      isa_and_present<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    return "argument #" + std::to_string(argument.getArgNumber());
  return "operand #" + std::to_string(operand.getOperandNumber());
}

FailureOr<SizeDeclaration> SizeDeclaration::read(ExpectSizesOp op) {
  if (op.getSizes().size() != op.getNumOperands())
    return op.emitOpError("expected ")
           << op.getNumOperands()
           << " strings of sizes, one for each operand, but found "
           << op.getSizes().size();
  SizeDeclaration declaration;
  for (OpOperand &operand : op->getOpOperands())
    declaration.entries.push_back({operand.getOperandNumber(),
                                   operand.get().getType().isIndex(),
                                   describeOperand(operand), op.getLoc()});
  if (failed(declaration.parse(op.getSizes().getValue(), op.getAssumeAttr(),
                               op.getLoc())))
    return failure();
  return declaration;
}

LogicalResult SizeDeclaration::verify(TypeRange types, Location loc) const {
  if (llvm::any_of(entries, [&](const Entry &entry) {
        return isa<BaseMemRefType>(types[entry.operand]);
      }))
    return success();
  ShapeEvaluator evaluator(types);
  apply(evaluator);
  if (evaluator.getFault())
    return emitError(loc, "the sizes conflict with '")
           << kSizesName << "' or '" << kAssumeName
           << "': " << evaluator.getFault()->message;
  return success();
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

bool nsa::declaresSizes(FunctionOpInterface function) {
  bool declares = function->hasAttr(kAssumeName);
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!function.getArgAttr(index, kSizesName))
      continue;
    if (isa<BaseMemRefType>(type))
      return false;
    declares = true;
  }
  return declares;
}

static SmallVector<FunctionOpInterface> findDeclaring(Operation *root,
                                                      bool isExternal) {
  SmallVector<FunctionOpInterface> functions;
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (function.isExternal() == isExternal && declaresSizes(function))
      functions.push_back(function);
    return WalkResult::skip();
  });
  return functions;
}

void nsa::forEachDeclaring(Operation *root,
                           function_ref<void(FunctionOpInterface)> visit) {
  llvm::for_each(findDeclaring(root, /*isExternal=*/false), visit);
}

/// Checks `arguments` against what `function` declares.
static ExpectSizesOp createExpectation(OpBuilder b, Location loc,
                                       FunctionOpInterface function,
                                       ValueRange arguments) {
  SmallVector<Value> values;
  SmallVector<Attribute> sizes;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    if (Attribute text = function.getArgAttr(index, kSizesName)) {
      values.push_back(argument);
      sizes.push_back(text);
    }
  }
  return ExpectSizesOp::create(b, loc, values, b.getArrayAttr(sizes),
                               function->getAttrOfType<ArrayAttr>(kAssumeName));
}

ExpectSizesOp nsa::expectDeclaredSizes(FunctionOpInterface function) {
  return createExpectation(OpBuilder::atBlockBegin(&function.front()),
                           function.getLoc(), function,
                           function.getArguments());
}

void nsa::eraseDeclaredSizes(FunctionOpInterface function) {
  function->removeAttr(kAssumeName);
  SmallVector<DictionaryAttr> arguments;
  function.getAllArgAttrs(arguments);
  for (DictionaryAttr &attrs : arguments) {
    NamedAttrList kept(attrs);
    kept.erase(kSizesName);
    attrs = kept.getDictionary(function.getContext());
  }
  function.setAllArgAttrs(arguments);
}

void nsa::forEachExternalCall(
    Operation *root,
    function_ref<void(CallOpInterface, FunctionOpInterface)> visit) {
  DenseSet<Operation *> externals(llvm::from_range,
                                  findDeclaring(root, /*isExternal=*/true));
  if (externals.empty())
    return;
  SymbolTableCollection symbols;
  root->walk([&](CallOpInterface call) {
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&symbols));
    if (callee && externals.contains(callee) &&
        call.getArgOperands().getTypes() == callee.getArgumentTypes())
      visit(call, callee);
  });
}

void nsa::expectCalleeSizes(CallOpInterface call, FunctionOpInterface callee) {
  createExpectation(OpBuilder(call), call.getLoc(), callee,
                    call.getArgOperands());
}

void nsa::moveExternalDeclarationsToCalls(Operation *root) {
  forEachExternalCall(root, expectCalleeSizes);
  llvm::for_each(findDeclaring(root, /*isExternal=*/true), eraseDeclaredSizes);
}

//===----------------------------------------------------------------------===//
// nsa.expect_sizes
//===----------------------------------------------------------------------===//

LogicalResult ExpectSizesOp::verify() {
  FailureOr<SizeDeclaration> declaration = SizeDeclaration::read(*this);
  return failed(declaration) ? failure()
                             : declaration->verify(getOperandTypes(), getLoc());
}

LogicalResult ExpectSizesOp::canonicalize(ExpectSizesOp op,
                                          PatternRewriter &rewriter) {
  ShapeEvaluator evaluator(op.getOperation());
  SizeDeclaration::read(op)->apply(evaluator);
  if (!evaluator.isProven())
    return rewriter.notifyMatchFailure(op, "the check may fail");
  rewriter.eraseOp(op);
  return success();
}
