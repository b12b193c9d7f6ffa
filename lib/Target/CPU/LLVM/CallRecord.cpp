//===- CallRecord.cpp - The memory and the error of one call --------------===//

#include "Target/CPU/LLVM/CallRecord.h"

#include "Dialect/NSA/IR/NSAOps.h"
#include "Target/CPU/IR/CPUOps.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::nsa;

static constexpr StringLiteral kRecordFunctions = R"mlir(
// The first node, the caller's NSAError, and whether the call has failed.
!call = !llvm.struct<(ptr, ptr, i1)>
// The next node, the block, the pointer that points to this node, and the count
// of references, which is negative for a result. A donated argument has no block.
!node = !llvm.struct<(ptr, ptr, ptr, i64)>
!ptr = !llvm.ptr

llvm.func @aligned_alloc(i64, i64) -> !ptr
llvm.func @free(!ptr)
llvm.func @snprintf(!ptr, i64, !ptr, ...) -> i32
llvm.func @strlen(!ptr) -> i64

llvm.func internal @call.adopt(%data: !ptr, %call: !ptr) -> !ptr {
  %null = llvm.mlir.zero : !ptr
  %one = llvm.mlir.constant(1) : i64
  %line = llvm.mlir.constant(64) : i64
  %node = llvm.call @aligned_alloc(%line, %line) : (i64, i64) -> !ptr
  %noNode = llvm.icmp "eq" %node, %null : !ptr
  llvm.cond_br %noNode, ^done, ^link
^link:
  %next = llvm.load %call : !ptr -> !ptr
  %0 = llvm.mlir.poison : !node
  %1 = llvm.insertvalue %next, %0[0] : !node
  %2 = llvm.insertvalue %data, %1[1] : !node
  %3 = llvm.insertvalue %call, %2[2] : !node
  %4 = llvm.insertvalue %one, %3[3] : !node
  llvm.store %4, %node : !node, !ptr
  llvm.store %node, %call : !ptr, !ptr
  %isLast = llvm.icmp "eq" %next, %null : !ptr
  llvm.cond_br %isLast, ^done, ^relink
^relink:
  %back = llvm.getelementptr %next[0, 2] : (!ptr) -> !ptr, !node
  llvm.store %node, %back : !ptr, !ptr
  llvm.br ^done
^done:
  llvm.return %node : !ptr
}

llvm.func internal @call.allocate(%bytes: i64, %call: !ptr) -> !ptr
    attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %one = llvm.mlir.constant(1) : i64
  %alignment = llvm.mlir.constant(64) : i64
  %some = llvm.intr.umax(%bytes, %one) : (i64, i64) -> i64
  %mask = llvm.sub %alignment, %one : i64
  %last = llvm.sub %some, %one : i64
  %filled = llvm.or %last, %mask : i64
  %rounded = llvm.add %filled, %one : i64
  %data = llvm.call @aligned_alloc(%alignment, %rounded) : (i64, i64) -> !ptr
  %noData = llvm.icmp "eq" %data, %null : !ptr
  llvm.cond_br %noData, ^fail, ^adopt
^adopt:
  %node = llvm.call @call.adopt(%data, %call) : (!ptr, !ptr) -> !ptr
  %noNode = llvm.icmp "eq" %node, %null : !ptr
  llvm.cond_br %noNode, ^fail, ^done
^fail:
  llvm.call @free(%data) : (!ptr) -> ()
  llvm.return %null : !ptr
^done:
  llvm.return %node : !ptr
}

// Adds to a buffer's count, and gives the new one, or -1 if it has no node.
// Arguments and buffers on the stack have two equal pointers, and upstream gives
// a global the allocated pointer 0xdeadbeef.
llvm.func internal @call.count(%node: !ptr, %data: !ptr, %change: i64) -> i64 {
  %none = llvm.mlir.constant(-1) : i64
  %null = llvm.mlir.zero : !ptr
  %marker = llvm.mlir.constant(0xdeadbeef) : i64
  %global = llvm.inttoptr %marker : i64 to !ptr
  %isNull = llvm.icmp "eq" %node, %null : !ptr
  %isGlobal = llvm.icmp "eq" %node, %global : !ptr
  %isLent = llvm.icmp "eq" %node, %data : !ptr
  %isStatic = llvm.or %isNull, %isGlobal : i1
  %isForeign = llvm.or %isStatic, %isLent : i1
  llvm.cond_br %isForeign, ^foreign, ^own
^foreign:
  llvm.return %none : i64
^own:
  %field = llvm.getelementptr %node[0, 3] : (!ptr) -> !ptr, !node
  %old = llvm.load %field : !ptr -> i64
  %new = llvm.add %old, %change : i64
  llvm.store %new, %field : i64, !ptr
  llvm.return %new : i64
}

llvm.func internal @call.release(%node: !ptr, %data: !ptr)
    attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %zero = llvm.mlir.constant(0) : i64
  %less = llvm.mlir.constant(-1) : i64
  %count = llvm.call @call.count(%node, %data, %less) : (!ptr, !ptr, i64) -> i64
  %isDead = llvm.icmp "eq" %count, %zero : i64
  llvm.cond_br %isDead, ^free, ^done
^free:
  %fields = llvm.load %node : !ptr -> !node
  %next = llvm.extractvalue %fields[0] : !node
  %block = llvm.extractvalue %fields[1] : !node
  %link = llvm.extractvalue %fields[2] : !node
  llvm.store %next, %link : !ptr, !ptr
  llvm.call @free(%block) : (!ptr) -> ()
  llvm.call @free(%node) : (!ptr) -> ()
  %isLast = llvm.icmp "eq" %next, %null : !ptr
  llvm.cond_br %isLast, ^done, ^relink
^relink:
  %back = llvm.getelementptr %next[0, 2] : (!ptr) -> !ptr, !node
  llvm.store %link, %back : !ptr, !ptr
  llvm.br ^done
^done:
  llvm.return
}

// A buffer is copied unless it is the only reference to the start of its block.
llvm.func internal @call.claim(%node: !ptr, %data: !ptr, %bytes: i64, %call: !ptr)
    -> !ptr attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  %claimed = llvm.mlir.constant(-1) : i64
  %count = llvm.call @call.count(%node, %data, %zero) : (!ptr, !ptr, i64) -> i64
  %isUnique = llvm.icmp "eq" %count, %one : i64
  llvm.cond_br %isUnique, ^compare, ^allocate
^compare:
  %fields = llvm.load %node : !ptr -> !node
  %block = llvm.extractvalue %fields[1] : !node
  %isStart = llvm.icmp "eq" %block, %data : !ptr
  %isDonated = llvm.icmp "eq" %block, %null : !ptr
  %hasData = llvm.icmp "ne" %data, %null : !ptr
  %isArgument = llvm.and %isDonated, %hasData : i1
  %isOwn = llvm.and %isStart, %hasData : i1
  %isWhole = llvm.or %isOwn, %isArgument : i1
  llvm.cond_br %isWhole, ^mark(%node, %data : !ptr, !ptr), ^allocate
^allocate:
  %other = llvm.call @call.allocate(%bytes, %call) : (i64, !ptr) -> !ptr
  %failed = llvm.icmp "eq" %other, %null : !ptr
  llvm.cond_br %failed, ^fail, ^copy
^fail:
  llvm.return %null : !ptr
^copy:
  %otherFields = llvm.load %other : !ptr -> !node
  %copy = llvm.extractvalue %otherFields[1] : !node
  "llvm.intr.memcpy"(%copy, %data, %bytes) <{isVolatile = false}>
      : (!ptr, !ptr, i64) -> ()
  llvm.call @call.release(%node, %data) : (!ptr, !ptr) -> ()
  llvm.br ^mark(%other, %copy : !ptr, !ptr)
^mark(%owner: !ptr, %result: !ptr):
  %field = llvm.getelementptr %owner[0, 3] : (!ptr) -> !ptr, !node
  llvm.store %claimed, %field : i64, !ptr
  llvm.return %result : !ptr
}

llvm.func internal @call.finish(%call: !ptr) -> i32 attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %zero = llvm.mlir.constant(0) : i64
  %record = llvm.load %call : !ptr -> !call
  %first = llvm.extractvalue %record[0] : !call
  %failed = llvm.extractvalue %record[2] : !call
  llvm.br ^step(%first : !ptr)
^step(%node: !ptr):
  %ends = llvm.icmp "eq" %node, %null : !ptr
  llvm.cond_br %ends, ^done, ^release
^release:
  %fields = llvm.load %node : !ptr -> !node
  %next = llvm.extractvalue %fields[0] : !node
  %data = llvm.extractvalue %fields[1] : !node
  %count = llvm.extractvalue %fields[3] : !node
  %isResult = llvm.icmp "slt" %count, %zero : i64
  %temporary = llvm.select %isResult, %null, %data : i1, !ptr
  %garbage = llvm.select %failed, %data, %temporary : i1, !ptr
  llvm.call @free(%garbage) : (!ptr) -> ()
  llvm.call @free(%node) : (!ptr) -> ()
  llvm.br ^step(%next : !ptr)
^done:
  %status = llvm.zext %failed : i1 to i32
  llvm.return %status : i32
}

llvm.func internal @call.site(%strings: !ptr, %number: i64) -> !ptr
    attributes {no_inline} {
  %zero = llvm.mlir.constant(0) : i64
  %one = llvm.mlir.constant(1) : i64
  llvm.br ^step(%strings, %number : !ptr, i64)
^step(%string: !ptr, %left: i64):
  %isIt = llvm.icmp "eq" %left, %zero : i64
  llvm.cond_br %isIt, ^done, ^skip
^skip:
  %length = llvm.call @strlen(%string) : (!ptr) -> i64
  %bytes = llvm.add %length, %one : i64
  %next = llvm.getelementptr %string[%bytes] : (!ptr, i64) -> !ptr, i8
  %fewer = llvm.sub %left, %one : i64
  llvm.br ^step(%next, %fewer : !ptr, i64)
^done:
  llvm.return %string : !ptr
}
)mlir";

Type nsa::getCallRecordType(MLIRContext *context) {
  Type pointer = LLVM::LLVMPointerType::get(context);
  return LLVM::LLVMStructType::getLiteral(
      context, {pointer, pointer, IntegerType::get(context, 1)});
}

void nsa::addRecordFunctions(SymbolTable &symbols) {
  OwningOpRef<ModuleOp> helpers = parseSourceString<ModuleOp>(
      kRecordFunctions, symbols.getOp()->getContext());
  for (auto helper :
       llvm::make_early_inc_range(helpers->getOps<LLVM::LLVMFuncOp>())) {
    if (Operation *declaration = symbols.lookup(helper.getName()))
      symbols.erase(declaration);
    helper->remove();
    symbols.insert(helper);
  }
}

namespace {
struct ConvertAllocation final : ConvertOpToLLVMPattern<memref::AllocOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(memref::AllocOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isConvertibleAndHasIdentityMaps(op.getType()))
      return rewriter.notifyMatchFailure(op, "the buffer is not dense");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> sizes, strides;
    Value bytes;
    getMemRefDescriptorSizes(op.getLoc(), op.getType(), adaptor.getOperands(),
                             rewriter, sizes, strides, bytes);
    Type pointer = getPtrType();
    Value node =
        LLVM::CallOp::create(b, pointer, kAllocateFunction, bytes).getResult();
    Value exists = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, node,
                                        LLVM::ZeroOp::create(b, pointer));
    CheckOp::create(
        b, exists, "out of memory: cannot allocate {} bytes",
        UnrealizedConversionCastOp::create(b, b.getIndexType(), bytes)
            .getResults());
    Value data = LLVM::LoadOp::create(
        b, pointer,
        LLVM::GEPOp::create(b, pointer, pointer, node, LLVM::GEPArg(1)));
    rewriter.replaceOp(
        op, Value(createMemRefDescriptor(op.getLoc(), op.getType(), node, data,
                                         sizes, strides, rewriter)));
    return success();
  }
};

template <typename OpT>
struct ConvertReferenceOp final : ConvertOpToLLVMPattern<OpT> {
  using ConvertOpToLLVMPattern<OpT>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> arguments =
        getPointers(b, op->getOperand(0).getType(), adaptor.getOperands()[0]);
    auto constant = [&](int64_t value) -> Value {
      return LLVM::ConstantOp::create(b, b.getI64Type(), value);
    };
    if (std::is_same_v<OpT, memref::DeallocOp>) {
      rewriter.replaceOpWithNewOp<LLVM::CallOp>(op, TypeRange(), "call.release",
                                                arguments);
      return success();
    }
    bool retains = std::is_same_v<OpT, cpu::RetainOp>;
    arguments.push_back(constant(retains ? 1 : 0));
    Value count =
        LLVM::CallOp::create(b, b.getI64Type(), "call.count", arguments)
            .getResult();
    if (retains)
      rewriter.eraseOp(op);
    else
      rewriter.replaceOpWithNewOp<LLVM::ICmpOp>(op, LLVM::ICmpPredicate::eq,
                                                count, constant(1));
    return success();
  }

  SmallVector<Value> getPointers(ImplicitLocOpBuilder &b, Type type,
                                 Value descriptor) const {
    Location loc = b.getLoc();
    if (MemRefDescriptor ranked(descriptor); isa<MemRefType>(type))
      return {ranked.allocatedPtr(b, loc), ranked.alignedPtr(b, loc)};
    Value inner = UnrankedMemRefDescriptor(descriptor).memRefDescPtr(b, loc);
    auto pointer = LLVM::LLVMPointerType::get(b.getContext());
    return {UnrankedMemRefDescriptor::allocatedPtr(b, loc, inner, pointer),
            UnrankedMemRefDescriptor::alignedPtr(
                b, loc, *this->getTypeConverter(), inner, pointer)};
  }
};

/// A poisoned buffer is counted like any other, so it must be seen to lack a
/// node.
struct ConvertPoisonedBuffer final : ConvertOpToLLVMPattern<ub::PoisonOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ub::PoisonOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa<MemRefType>(op.getType()))
      return rewriter.notifyMatchFailure(op, "it is no buffer");
    rewriter.replaceOpWithNewOp<LLVM::ZeroOp>(
        op, getTypeConverter()->convertType(op.getType()));
    return success();
  }
};
} // namespace

void nsa::populateRecordPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns) {
  patterns.add<ConvertAllocation, ConvertPoisonedBuffer,
               ConvertReferenceOp<cpu::IsUniqueOp>,
               ConvertReferenceOp<cpu::RetainOp>,
               ConvertReferenceOp<memref::DeallocOp>>(converter, /*benefit=*/2);
}
