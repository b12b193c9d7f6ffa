//===- ReturnErrors.cpp - Errors as return values -------------------------===//

#include "CPU/LLVM/ReturnErrors.h"

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Dialect/NSA/IR/Checks.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nsa;

/// The record of a call, with a list of its live blocks. Being IR, it leaves
/// compiled code with no library of ours to link.
static constexpr StringLiteral kCallRecord = R"mlir(
// The first node, the caller's NSAError, and whether the call has failed.
!call = !llvm.struct<(ptr, ptr, i1)>
// The next node, the block, and whether the block is a result.
!node = !llvm.struct<(ptr, ptr, i1)>

llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @snprintf(!llvm.ptr, i64, !llvm.ptr, ...) -> i32

llvm.func internal @call.allocate(%bytes: i64, %call: !llvm.ptr) -> !llvm.ptr
    attributes {no_inline} {
  %null = llvm.mlir.zero : !llvm.ptr
  %false = llvm.mlir.constant(false) : i1
  %one = llvm.mlir.constant(1) : i64
  %alignment = llvm.mlir.constant(64) : i64
  %node = llvm.call @aligned_alloc(%alignment, %alignment) : (i64, i64) -> !llvm.ptr
  %noNode = llvm.icmp "eq" %node, %null : !llvm.ptr
  llvm.cond_br %noNode, ^fail, ^link
^fail:
  llvm.return %null : !llvm.ptr
^link:
  %some = llvm.intr.umax(%bytes, %one) : (i64, i64) -> i64
  %mask = llvm.sub %alignment, %one : i64
  %last = llvm.sub %some, %one : i64
  %filled = llvm.or %last, %mask : i64
  %rounded = llvm.add %filled, %one : i64
  %data = llvm.call @aligned_alloc(%alignment, %rounded) : (i64, i64) -> !llvm.ptr
  %next = llvm.load %call : !llvm.ptr -> !llvm.ptr
  %0 = llvm.mlir.poison : !node
  %1 = llvm.insertvalue %next, %0[0] : !node
  %2 = llvm.insertvalue %data, %1[1] : !node
  %3 = llvm.insertvalue %false, %2[2] : !node
  llvm.store %3, %node : !node, !llvm.ptr
  llvm.store %node, %call : !llvm.ptr, !llvm.ptr
  llvm.return %data : !llvm.ptr
}

// The link that points to the node of a block, or the list's last link.
llvm.func internal @call.find(%data: !llvm.ptr, %call: !llvm.ptr) -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.br ^step(%call : !llvm.ptr)
^step(%link: !llvm.ptr):
  %node = llvm.load %link : !llvm.ptr -> !llvm.ptr
  %ends = llvm.icmp "eq" %node, %null : !llvm.ptr
  llvm.cond_br %ends, ^done, ^compare
^compare:
  %fields = llvm.load %node : !llvm.ptr -> !node
  %block = llvm.extractvalue %fields[1] : !node
  %matches = llvm.icmp "eq" %block, %data : !llvm.ptr
  llvm.cond_br %matches, ^done, ^step(%node : !llvm.ptr)
^done:
  llvm.return %link : !llvm.ptr
}

llvm.func internal @call.free(%data: !llvm.ptr, %call: !llvm.ptr)
    attributes {no_inline} {
  %null = llvm.mlir.zero : !llvm.ptr
  %link = llvm.call @call.find(%data, %call) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  llvm.call @free(%data) : (!llvm.ptr) -> ()
  %node = llvm.load %link : !llvm.ptr -> !llvm.ptr
  %foreign = llvm.icmp "eq" %node, %null : !llvm.ptr
  llvm.cond_br %foreign, ^done, ^unlink
^unlink:
  %next = llvm.load %node : !llvm.ptr -> !llvm.ptr
  llvm.store %next, %link : !llvm.ptr, !llvm.ptr
  llvm.call @free(%node) : (!llvm.ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// A block that is not the call's own, or is a result already, is copied.
llvm.func internal @call.claim(%data: !llvm.ptr, %bytes: i64, %call: !llvm.ptr)
    -> !llvm.ptr attributes {no_inline} {
  %null = llvm.mlir.zero : !llvm.ptr
  %true = llvm.mlir.constant(true) : i1
  %link = llvm.call @call.find(%data, %call) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  %node = llvm.load %link : !llvm.ptr -> !llvm.ptr
  %foreign = llvm.icmp "eq" %node, %null : !llvm.ptr
  llvm.cond_br %foreign, ^allocate, ^test
^test:
  %fields = llvm.load %node : !llvm.ptr -> !node
  %taken = llvm.extractvalue %fields[2] : !node
  llvm.cond_br %taken, ^allocate, ^mark(%node, %data : !llvm.ptr, !llvm.ptr)
^allocate:
  %copy = llvm.call @call.allocate(%bytes, %call) : (i64, !llvm.ptr) -> !llvm.ptr
  %failed = llvm.icmp "eq" %copy, %null : !llvm.ptr
  llvm.cond_br %failed, ^fail, ^copy
^fail:
  llvm.return %null : !llvm.ptr
^copy:
  "llvm.intr.memcpy"(%copy, %data, %bytes) <{isVolatile = false}>
      : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %first = llvm.load %call : !llvm.ptr -> !llvm.ptr
  llvm.br ^mark(%first, %copy : !llvm.ptr, !llvm.ptr)
^mark(%owner: !llvm.ptr, %result: !llvm.ptr):
  %flag = llvm.getelementptr %owner[0, 2] : (!llvm.ptr) -> !llvm.ptr, !node
  llvm.store %true, %flag : i1, !llvm.ptr
  llvm.return %result : !llvm.ptr
}

// Frees all blocks but a successful call's results, and gives the status.
llvm.func internal @call.finish(%call: !llvm.ptr) -> i32 attributes {no_inline} {
  %null = llvm.mlir.zero : !llvm.ptr
  %record = llvm.load %call : !llvm.ptr -> !call
  %first = llvm.extractvalue %record[0] : !call
  %failed = llvm.extractvalue %record[2] : !call
  llvm.br ^step(%first : !llvm.ptr)
^step(%node: !llvm.ptr):
  %ends = llvm.icmp "eq" %node, %null : !llvm.ptr
  llvm.cond_br %ends, ^done, ^release
^release:
  %fields = llvm.load %node : !llvm.ptr -> !node
  %next = llvm.extractvalue %fields[0] : !node
  %data = llvm.extractvalue %fields[1] : !node
  %isResult = llvm.extractvalue %fields[2] : !node
  %temporary = llvm.select %isResult, %null, %data : i1, !llvm.ptr
  %garbage = llvm.select %failed, %data, %temporary : i1, !llvm.ptr
  llvm.call @free(%garbage) : (!llvm.ptr) -> ()
  llvm.call @free(%node) : (!llvm.ptr) -> ()
  llvm.br ^step(%next : !llvm.ptr)
^done:
  %status = llvm.zext %failed : i1 to i32
  llvm.return %status : i32
}
)mlir";

/// The fields of `!call`.
enum CallField : uint8_t { FirstNode, Error, HasFailed };

namespace {
/// Rewrites the functions of one module.
class ErrorPaths {
public:
  explicit ErrorPaths(ModuleOp module)
      : symbols(module), b(module.getLoc(), module.getContext()),
        pointer(LLVM::LLVMPointerType::get(b.getContext())),
        recordType(LLVM::LLVMStructType::getLiteral(
            b.getContext(), {pointer, pointer, b.getI1Type()})) {}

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
  void rewrite(LLVM::LLVMFuncOp function);
  void rewriteCall(LLVM::CallOp op);
  void rewriteCheck(CheckOp check);
  Value getFormat(CheckOp check);

  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  Type pointer, recordType;
  DenseSet<Operation *> takesRecord;
  llvm::StringMap<LLVM::GlobalOp> formats;
  /// In the current function: the call's record, and the block that returns.
  Value record;
  Block *exit = nullptr;
};
} // namespace

Value ErrorPaths::getFormat(CheckOp check) {
  std::string text = getPrintfFormat(check) + '\0';
  LLVM::GlobalOp &global = formats[text];
  if (!global) {
    OpBuilder builder(check->getParentOp());
    global = LLVM::GlobalOp::create(
        builder, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), text.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        ("call.error." + Twine(formats.size())).str(), b.getStringAttr(text));
  }
  return LLVM::AddressOfOp::create(b, global);
}

void ErrorPaths::rewriteCheck(CheckOp check) {
  Block *before = check->getBlock(), *after = before->splitBlock(check);
  b.setLoc(check.getLoc());
  Block *report = b.createBlock(exit);
  SmallVector<Value> operands = {
      LLVM::LoadOp::create(b, pointer, getField(Error)),
      constant(b.getI64Type(), NSA_MAX_MESSAGE_SIZE), getFormat(check)};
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
  SmallVector<Value> operands(op.getArgOperands());
  bool allocates = name == "aligned_alloc" || name == kClaimFunction;
  bool mayFail = takesRecord.contains(symbols.lookup(name));
  if (name == "aligned_alloc") {
    name = "call.allocate";
    operands.erase(operands.begin());
  } else if (name == "free") {
    name = "call.free";
  } else if (!allocates && !mayFail) {
    return;
  }
  b.setLoc(op.getLoc());
  b.setInsertionPoint(op);
  operands.push_back(record);
  LLVM::CallOp replacement = call(name, operands);
  op->replaceAllUsesWith(replacement);

  if (allocates) {
    Value exists = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne,
                                        replacement.getResult(),
                                        LLVM::ZeroOp::create(b, pointer));
    auto bytes = UnrealizedConversionCastOp::create(b, b.getIndexType(),
                                                    operands.end()[-2]);
    rewriteCheck(CheckOp::create(b, exists,
                                 "out of memory: cannot allocate {} bytes",
                                 bytes.getResults()));
  } else if (mayFail) {
    Block *before = op->getBlock(), *after = before->splitBlock(op);
    b.setInsertionPointToEnd(before);
    Value failed = LLVM::LoadOp::create(b, b.getI1Type(), getField(HasFailed));
    LLVM::CondBrOp::create(b, failed, exit, after);
  }
  op.erase();
}

void ErrorPaths::rewrite(LLVM::LLVMFuncOp function) {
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
    LLVM::StoreOp::create(b, body.getArguments().back(), getField(Error));
    exit = b.createBlock(&body, body.end());
    LLVM::ReturnOp::create(b, call("call.finish", record).getResults());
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

void ErrorPaths::run(ModuleOp module) {
  SmallVector<LLVM::LLVMFuncOp> functions;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    // Upstream's helpers for integer powers neither allocate nor fail.
    if (function.isExternal() || function.getName().starts_with("__mlir_math"))
      continue;
    functions.push_back(function);
    if (function.getName().starts_with(NSA_ENTRY_PREFIX))
      continue;
    function.setLinkage(LLVM::Linkage::Internal);
    // insertArgument would refuse a function without results.
    Block &entry = function.getBody().front();
    entry.addArgument(pointer, function.getLoc());
    function.setFunctionType(
        LLVM::LLVMFunctionType::get(function.getFunctionType().getReturnType(),
                                    llvm::to_vector(entry.getArgumentTypes())));
    function.removeArgAttrsAttr();
    takesRecord.insert(function);
  }

  OwningOpRef<ModuleOp> helpers =
      parseSourceString<ModuleOp>(kCallRecord, module.getContext());
  for (auto helper :
       llvm::make_early_inc_range(helpers->getOps<LLVM::LLVMFuncOp>())) {
    if (Operation *declaration = symbols.lookup(helper.getName()))
      symbols.erase(declaration);
    helper->remove();
    symbols.insert(helper);
  }
  for (LLVM::LLVMFuncOp function : functions)
    rewrite(function);
}

void nsa::returnErrors(ModuleOp module) { ErrorPaths(module).run(module); }
