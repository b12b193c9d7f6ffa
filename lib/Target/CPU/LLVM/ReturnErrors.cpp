//===- ReturnErrors.cpp - Errors as return values -------------------------===//

#include "Target/CPU/LLVM/ReturnErrors.h"

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/CPU/IR/CPUOps.h"
#include "Target/CPU/LLVM/CallRecord.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::nsa;

/// The number of the site that `loc` stands for, if it does.
static std::optional<unsigned> findSite(Location loc) {
  std::optional<unsigned> number;
  loc->walk([&](Location inner) {
    if (auto site = dyn_cast<FusedLocWith<cpu::SiteAttr>>(inner))
      number = site.getMetadata().getNumber();
    return number ? WalkResult::interrupt() : WalkResult::advance();
  });
  return number;
}

static ArrayAttr getSites(LLVM::CallOp call) {
  return call->getAttrOfType<ArrayAttr>(
      cpu::CPUDialect::SitesAttrHelper::getNameStr());
}

namespace {
/// Rewrites the functions of one module.
class ErrorPaths {
public:
  explicit ErrorPaths(ModuleOp module)
      : symbols(module), b(module.getLoc(), module.getContext()),
        pointer(LLVM::LLVMPointerType::get(b.getContext())),
        recordType(getCallRecordType(b.getContext())) {}

  void run(ModuleOp module);

private:
  Value constant(Type type, int64_t value) {
    return LLVM::ConstantOp::create(b, type, value);
  }
  Value getField(CallField field) {
    return LLVM::GEPOp::create(b, pointer, recordType, record,
                               ArrayRef<LLVM::GEPArg>{0, field});
  }
  LLVM::CallOp call(StringRef name, ValueRange operands) {
    return LLVM::CallOp::create(b, symbols.lookup<LLVM::LLVMFuncOp>(name),
                                operands);
  }
  void findSites(ArrayRef<LLVM::LLVMFuncOp> functions);
  void addParameters(LLVM::LLVMFuncOp function);
  void rewrite(LLVM::LLVMFuncOp function);
  void rewriteCall(LLVM::CallOp op);
  void rewriteCheck(CheckOp check);
  Value getString(const std::string &text);

  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  Type pointer, recordType;
  DenseSet<Operation *> takesRecord;
  /// For a kernel, the sites that its errors name. Each call passes it how
  /// those errors start, as strings that lie end to end.
  DenseMap<Operation *, SetVector<unsigned>> namedSites;
  llvm::StringMap<LLVM::GlobalOp> strings;
  /// The current function, the call's record, and the block that returns.
  LLVM::LLVMFuncOp current;
  Value record;
  Block *exit = nullptr;
};
} // namespace

Value ErrorPaths::getString(const std::string &text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global) {
    OpBuilder builder(current);
    global = LLVM::GlobalOp::create(
        builder, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private,
        (kRecordPrefix + "error." + Twine(strings.size())).str(),
        b.getStringAttr(text + '\0'));
  }
  return LLVM::AddressOfOp::create(b, global);
}

void ErrorPaths::rewriteCheck(CheckOp check) {
  Block *before = check->getBlock(), *after = before->splitBlock(check);
  b.setLoc(check.getLoc());
  Block *report = b.createBlock(exit);
  SmallVector<Value> operands = {
      LLVM::LoadOp::create(b, pointer, getField(CallerError)),
      constant(b.getI64Type(), NSA_MAX_MESSAGE_SIZE)};
  std::optional<unsigned> site = findSite(check.getLoc());
  if (auto sites = namedSites.find(current);
      site && sites != namedSites.end()) {
    int64_t number = llvm::find(sites->second, *site) - sites->second.begin();
    Value prefixes = current.getArguments().end()[-2];
    operands.push_back(getString("%s" + getPrintfFormat(check, "")));
    operands.push_back(
        call(kFindSiteFunction, {prefixes, constant(b.getI64Type(), number)})
            .getResult());
  } else {
    operands.push_back(
        getString(getPrintfFormat(check, getErrorPrefix(check.getLoc()))));
  }
  for (Value value : check.getValues())
    operands.push_back(
        UnrealizedConversionCastOp::create(b, b.getI64Type(), value)
            .getResult(0));
  call("snprintf", operands);
  LLVM::StoreOp::create(b, constant(b.getI1Type(), 1), getField(HasFailed));
  LLVM::BrOp::create(b, exit);

  b.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(b, check.getCondition(), after, ValueRange(), report,
                         ValueRange(), std::pair(1U << 20, 1U));
  check.erase();
}

void ErrorPaths::rewriteCall(LLVM::CallOp op) {
  StringRef name = op.getCallee().value_or("");
  Operation *callee = symbols.lookup(name);
  bool mayFail = takesRecord.contains(callee);
  if (!mayFail && !needsRecord(name))
    return;
  b.setLoc(op.getLoc());
  b.setInsertionPoint(op);
  SmallVector<Value> operands(op.getArgOperands());
  if (auto sites = namedSites.find(callee); sites != namedSites.end()) {
    std::string prefixes;
    for (unsigned site : sites->second)
      prefixes += getErrorPrefix(cast<LocationAttr>(getSites(op)[site])) + '\0';
    operands.push_back(getString(prefixes));
  }
  operands.push_back(record);
  op->replaceAllUsesWith(call(name, operands));
  if (mayFail) {
    Block *before = op->getBlock(), *after = before->splitBlock(op);
    b.setInsertionPointToEnd(before);
    Value failed = LLVM::LoadOp::create(b, b.getI1Type(), getField(HasFailed));
    LLVM::CondBrOp::create(b, failed, exit, after);
  }
  op.erase();
}

void ErrorPaths::rewrite(LLVM::LLVMFuncOp function) {
  current = function;
  b.setLoc(function.getLoc());
  Region &body = function.getBody();
  auto returns = llvm::to_vector(body.getOps<LLVM::ReturnOp>());
  if (takesRecord.contains(function)) {
    record = body.getArguments().back();
    exit = b.createBlock(&body, body.end());
    SmallVector<Value> unused;
    for (Type type : function.getResultTypes())
      unused.push_back(LLVM::ZeroOp::create(b, type));
    LLVM::ReturnOp::create(b, unused);
  } else {
    b.setInsertionPointToStart(&body.front());
    record = LLVM::AllocaOp::create(b, pointer, recordType,
                                    constant(b.getI64Type(), 1));
    LLVM::StoreOp::create(b, LLVM::ZeroOp::create(b, recordType), record);
    LLVM::StoreOp::create(b, body.getArguments().back(), getField(CallerError));
    exit = b.createBlock(&body, body.end());
    LLVM::ReturnOp::create(b, call(kFinishFunction, record).getResults());
    for (LLVM::ReturnOp op : returns) {
      b.setInsertionPoint(op);
      LLVM::BrOp::create(b, exit);
      op.erase();
    }
  }
  // Going backwards, no op moves to a new block twice.
  auto ops = llvm::to_vector(llvm::make_pointer_range(body.getOps()));
  for (Operation *op : llvm::reverse(ops)) {
    if (auto check = dyn_cast<CheckOp>(op))
      rewriteCheck(check);
    else if (auto call = dyn_cast<LLVM::CallOp>(op))
      rewriteCall(call);
  }
}

void ErrorPaths::findSites(ArrayRef<LLVM::LLVMFuncOp> functions) {
  for (LLVM::LLVMFuncOp function : functions)
    for (auto check : function.getOps<CheckOp>())
      if (std::optional<unsigned> site = findSite(check.getLoc());
          site && takesRecord.contains(function))
        namedSites[function].insert(*site);
  // A host's own pass may have dropped the attribute from a call.
  for (LLVM::LLVMFuncOp function : functions) {
    for (auto op : function.getOps<LLVM::CallOp>()) {
      auto sites = namedSites.find(symbols.lookup(op.getCallee().value_or("")));
      if (sites != namedSites.end() &&
          (!getSites(op) ||
           *llvm::max_element(sites->second) >= getSites(op).size()))
        namedSites.erase(sites);
    }
  }
}

void ErrorPaths::addParameters(LLVM::LLVMFuncOp function) {
  function.setLinkage(LLVM::Linkage::Internal);
  // insertArgument would refuse a function without results.
  Block &entry = function.getBody().front();
  if (namedSites.contains(function))
    entry.addArgument(pointer, function.getLoc());
  entry.addArgument(pointer, function.getLoc());
  function.setFunctionType(
      LLVM::LLVMFunctionType::get(function.getFunctionType().getReturnType(),
                                  llvm::to_vector(entry.getArgumentTypes())));
  function.removeArgAttrsAttr();
}

void ErrorPaths::run(ModuleOp module) {
  SmallVector<LLVM::LLVMFuncOp> functions;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    // Upstream's helpers for integer powers neither allocate nor fail.
    if (function.isExternal() || function.getName().starts_with("__mlir_math"))
      continue;
    functions.push_back(function);
    if (!function.getName().starts_with(NSA_ENTRY_PREFIX))
      takesRecord.insert(function);
  }
  findSites(functions);
  addRecordFunctions(symbols);
  for (LLVM::LLVMFuncOp function : functions) {
    if (takesRecord.contains(function))
      addParameters(function);
  }
  for (LLVM::LLVMFuncOp function : functions)
    rewrite(function);
}

void nsa::returnErrors(ModuleOp module) { ErrorPaths(module).run(module); }
