//===- AddEntries.cpp - C entries for public functions --------------------===//

#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "Dialect/NSA/Utils/CodeBuilder.h"
#include "Target/CPU/Access.h"
#include "Target/CPU/Buffers/Donation.h"
#include "Target/CPU/LLVM/CallRecord.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUADDENTRIESPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Keeps a function named `free` or `expf` apart from libc's.
static constexpr StringLiteral kBodyPrefix = "body.";
/// For the functions that read an entry's arguments and write its results.
static constexpr StringLiteral kHelperPrefix = "entry.";

static LogicalResult verifyName(func::FuncOp function) {
  StringRef name = function.getName();
  if (name.contains('\0') && (function.isPublic() || function.isExternal()))
    return function.emitError("expected a name that C can spell, but found ")
           << function.getSymNameAttr() << ", which has a zero byte";
  for (StringRef prefix : {StringRef(kBodyPrefix), StringRef(kHelperPrefix),
                           StringRef(kRecordPrefix), StringRef("llvm.")})
    if (function.isExternal() && name.starts_with(prefix))
      return function.emitError("expected another name for a function with no "
                                "body, as those that start with '")
             << prefix << "' are reserved";
  return success();
}

static LogicalResult verifyPassable(func::FuncOp function, StringRef role,
                                    TypeRange types) {
  for (auto [index, type] : llvm::enumerate(types)) {
    auto buffer = dyn_cast<MemRefType>(type);
    bool isPassable =
        (buffer ? buffer.getElementType() : type).isIntOrIndexOrFloat() &&
        (!buffer ||
         (buffer.getLayout().isIdentity() && buffer.getRank() <= NSA_MAX_RANK));
    if (isPassable)
      continue;
    InFlightDiagnostic error = function.emitError("expected ")
                               << role << " #" << index << " of @"
                               << function.getName() << " to be ";
    if (isa<UnrankedMemRefType>(type))
      return error << "ranked, but found it unranked; give the arguments "
                      "ranks, as --nsa-refine-arguments does";
    // The user wrote a tensor.
    return error << "a number, or a tensor of numbers of rank "
                 << int{NSA_MAX_RANK} << " or less, but found "
                 << (buffer && buffer.getLayout().isIdentity()
                         ? memref::getTensorTypeFromMemRefType(type)
                         : type);
  }
  return success();
}

/// The bytes of a buffer, after a check that counting them did not overflow.
static Value buildByteCount(CodeBuilder &b, MemRefType type, ValueRange sizes) {
  Value zero = b.index(0), fits = b.truth(true), isEmpty = b.truth(false);
  Value bytes = b.index(getElementBytes(type.getElementType()));
  for (Value size : sizes) {
    Value isValid = b.less(b.index(-1), size);
    if (!matchPattern(isValid, m_One()))
      CheckOp::create(b, isValid, "expected a size of at least 0, but found {}",
                      size);
    // 2^62 leaves room to round up.
    Value most = b.div(b.index(int64_t{1} << 62), b.max(bytes, b.index(1)));
    fits = b.both(fits, b.less(size, b.add(most, b.index(1))));
    isEmpty = b.either(isEmpty, b.equal(size, zero));
    bytes = b.mul(bytes, size);
  }
  fits = b.either(fits, isEmpty);
  if (!matchPattern(fits, m_One()))
    CheckOp::create(
        b, fits,
        "out of memory: the size of a tensor of shape " +
            llvm::join(SmallVector<StringRef>(sizes.size(), "{}"), "x") +
            " overflows",
        sizes);
  return bytes;
}

static void guardAllocation(memref::AllocOp op) {
  CodeBuilder b(op);
  auto sizes = llvm::map_to_vector(
      op.getMixedSizes(), [&](OpFoldResult size) { return b.index(size); });
  buildByteCount(b, op.getType(), sizes);
}

static MemRefDescriptor getDescriptor(CodeBuilder &b, Value buffer,
                                      const LLVMTypeConverter &converter) {
  return MemRefDescriptor(
      UnrealizedConversionCastOp::create(
          b, converter.convertType(buffer.getType()), buffer)
          .getResult(0));
}

/// Gives `buffer` a node, whose count starts at 1. The call frees its block if
/// it `ownsBlock`.
static Value adopt(CodeBuilder &b, Value buffer, bool ownsBlock,
                   const LLVMTypeConverter &converter) {
  MemRefDescriptor descriptor = getDescriptor(b, buffer, converter);
  Value block = descriptor.allocatedPtr(b, b.getLoc());
  if (!ownsBlock)
    block = LLVM::ZeroOp::create(b, block.getType());
  descriptor.setAllocatedPtr(
      b, b.getLoc(),
      func::CallOp::create(b, kAdoptFunction, block.getType(), block)
          .getResult(0));
  return UnrealizedConversionCastOp::create(b, buffer.getType(),
                                            Value(descriptor))
      .getResult(0);
}

/// A C function returns memory from `malloc`, which the call then owns.
static void adoptResults(func::CallOp call,
                         const LLVMTypeConverter &converter) {
  CodeBuilder b(call);
  b.setInsertionPointAfter(call);
  for (Value result : call.getResults()) {
    if (!isa<MemRefType>(result.getType()))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    Value adopted = adopt(b, result, /*ownsBlock=*/true, converter);
    for (OpOperand *use : uses)
      use->set(adopted);
  }
}

namespace {
class EntryBuilder {
public:
  EntryBuilder(func::FuncOp function, const LLVMTypeConverter &converter)
      : function(function), converter(converter), b(function),
        pointer(LLVM::LLVMPointerType::get(b.getContext())),
        i64(b.getI64Type()) {}

  /// `name` is the function's public name.
  void build(StringRef name);

private:
  /// The address of the member at `offset` in element `index` of an array of
  /// NSATensor.
  Value getMember(Value array, Value index, size_t offset) {
    Value bytes =
        b.add(b.mul(index, int64_t{sizeof(NSATensor)}), int64_t(offset));
    return LLVM::GEPOp::create(b, pointer, b.getI8Type(), array, toI64(bytes));
  }
  static size_t getSizeOffset(size_t dim) {
    return offsetof(NSATensor, sizes) + dim * sizeof(int64_t);
  }
  Value toI64(Value index) { return arith::IndexCastOp::create(b, i64, index); }
  Value readArgument(Value arguments, Value index, Type type);
  void writeResult(Value results, Value index, Value value);
  /// Calls a function that `body` fills in once for each signature, so that an
  /// entry stays small with thousands of tensors.
  ValueRange callHelper(ValueRange operands, TypeRange results,
                        function_ref<Values(ValueRange)> body);

  func::FuncOp function;
  const LLVMTypeConverter &converter;
  CodeBuilder b;
  Type pointer, i64;
  DenseMap<FunctionType, func::FuncOp> helpers;
};
} // namespace

Value EntryBuilder::readArgument(Value arguments, Value index, Type type) {
  auto bufferType = dyn_cast<MemRefType>(type);
  if (!bufferType)
    return memref::LoadOp::create(
        b, readArgument(arguments, index, MemRefType::get({}, type)),
        ValueRange());

  auto readSize = [&](size_t offset, int64_t expected, const Twine &what) {
    Value size = arith::IndexCastOp::create(
        b, b.getIndexType(),
        LLVM::LoadOp::create(b, i64, getMember(arguments, index, offset)));
    if (ShapedType::isDynamic(expected))
      return size;
    CheckOp::create(b, b.equal(size, b.index(expected)),
                    ("expected " + what + " of argument #{} to be " +
                     Twine(expected) + ", but found {}")
                        .str(),
                    ValueRange{index, size});
    return b.index(expected);
  };
  readSize(offsetof(NSATensor, rank), bufferType.getRank(), "the rank");
  SmallVector<Value> sizes;
  for (auto [dim, size] : llvm::enumerate(bufferType.getShape()))
    sizes.push_back(
        readSize(getSizeOffset(dim), size, "dimension " + Twine(dim)));
  buildByteCount(b, bufferType, sizes);

  Location loc = b.getLoc();
  Value data = LLVM::LoadOp::create(
      b, pointer, getMember(arguments, index, offsetof(NSATensor, data)));
  auto buffer = MemRefDescriptor::poison(b, loc, converter.convertType(type));
  buffer.setAllocatedPtr(b, loc, data);
  buffer.setAlignedPtr(b, loc, data);
  buffer.setConstantOffset(b, loc, 0);
  Value stride = b.index(1);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    buffer.setSize(b, loc, dim, toI64(sizes[dim]));
    buffer.setStride(b, loc, dim, toI64(stride));
    stride = b.mul(stride, sizes[dim]);
  }
  return UnrealizedConversionCastOp::create(b, type, Value(buffer))
      .getResult(0);
}

void EntryBuilder::writeResult(Value results, Value index, Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type) {
    Value buffer =
        memref::AllocOp::create(b, MemRefType::get({}, value.getType()));
    memref::StoreOp::create(b, value, buffer, ValueRange());
    return writeResult(results, index, buffer);
  }
  auto write = [&](Value member, size_t offset) {
    LLVM::StoreOp::create(b, member, getMember(results, index, offset));
  };
  write(toI64(b.index(type.getRank())), offsetof(NSATensor, rank));
  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    sizes.push_back(b.createOrFold<memref::DimOp>(value, dim));
    write(toI64(sizes.back()), getSizeOffset(dim));
  }
  MemRefDescriptor buffer = getDescriptor(b, value, converter);
  Value node = buffer.allocatedPtr(b, b.getLoc());
  Value data = buffer.alignedPtr(b, b.getLoc());
  Value bytes = buildByteCount(b, type, sizes);
  Value block = func::CallOp::create(b, kClaimFunction, pointer,
                                     ValueRange{node, data, toI64(bytes)})
                    .getResult(0);
  Value exists = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, block,
                                      LLVM::ZeroOp::create(b, pointer));
  CheckOp::create(b, exists, "out of memory: cannot allocate {} bytes", bytes);
  write(block, offsetof(NSATensor, data));
}

ValueRange EntryBuilder::callHelper(ValueRange operands, TypeRange results,
                                    function_ref<Values(ValueRange)> body) {
  FunctionType type = b.getFunctionType(operands.getTypes(), results);
  func::FuncOp &helper = helpers[type];
  if (!helper) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(function);
    helper = func::FuncOp::create(
        b,
        (kHelperPrefix + Twine(helpers.size()) + "." + function.getName())
            .str(),
        type);
    helper.setPrivate();
    b.setInsertionPointToStart(helper.addEntryBlock());
    func::ReturnOp::create(b, body(helper.getArguments()));
  }
  return func::CallOp::create(b, helper, operands).getResults();
}

void EntryBuilder::build(StringRef name) {
  auto entry = func::FuncOp::create(
      b, (NSA_ENTRY_PREFIX + name).str(),
      b.getFunctionType({pointer, pointer, pointer}, b.getI32Type()));
  b.setInsertionPointToStart(entry.addEntryBlock());
  SmallVector<Value> arguments;
  for (Type type : function.getArgumentTypes())
    arguments.push_back(
        callHelper({entry.getArgument(0), b.index(arguments.size())}, type,
                   [&](ValueRange given) -> Values {
                     return {readArgument(given[0], given[1], type)};
                   })
            .front());
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (isDonated(function, index))
      argument = adopt(b, argument, /*ownsBlock=*/false, converter);
  for (OpResult result :
       func::CallOp::create(b, function, arguments).getResults())
    callHelper(
        {entry.getArgument(1), b.index(result.getResultNumber()), result}, {},
        [&](ValueRange given) {
          writeResult(given[0], given[1], given[2]);
          return Values();
        });
  Value success = arith::ConstantIntOp::create(b, 0, 32);
  func::ReturnOp::create(b, success);
}

namespace {
struct AddEntriesPass final : nsa::impl::CPUAddEntriesPassBase<AddEntriesPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verify(module)))
      return signalPassFailure();
    module.walk(guardAllocation);

    auto functions = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(),
        [](func::FuncOp function) { return !function.isExternal(); });
    DenseMap<StringAttr, StringAttr> newNames;
    for (func::FuncOp function : functions) {
      std::string name = kBodyPrefix.str();
      llvm::raw_string_ostream stream(name);
      llvm::printEscapedString(function.getName(), stream);
      newNames[function.getSymNameAttr()] =
          StringAttr::get(&getContext(), name);
    }
    LLVMTypeConverter converter(&getContext());
    module.walk([&](func::CallOp call) {
      if (StringAttr name = newNames.lookup(call.getCalleeAttr().getAttr()))
        call.setCallee(name);
      else if (call.getCallee() != kAdoptFunction)
        adoptResults(call, converter);
    });

    for (func::FuncOp function : functions) {
      StringAttr name = function.getSymNameAttr();
      function.setSymNameAttr(newNames[name]);
      function->removeAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName());
      if (function.isPublic())
        EntryBuilder(function, converter).build(name);
      function.setPrivate();
    }

    auto b =
        ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    Type pointer = LLVM::LLVMPointerType::get(&getContext());
    auto declare = [&](StringRef name, TypeRange parameters) {
      func::FuncOp::create(b, name, b.getFunctionType(parameters, pointer))
          .setPrivate();
    };
    declare(kAdoptFunction, pointer);
    declare(kClaimFunction, {pointer, pointer, b.getI64Type()});
  }

private:
  static LogicalResult verify(ModuleOp module) {
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(verifyName(function)) ||
          (function.isPublic() &&
           (failed(verifyPassable(function, "argument",
                                  function.getArgumentTypes())) ||
            failed(verifyPassable(function, "result",
                                  function.getResultTypes())))))
        return failure();
    WalkResult result = module.walk([](func::ConstantOp op) -> WalkResult {
      return op.emitOpError("takes a function's address, which the CPU "
                            "pipeline does not support; call it directly");
    });
    return failure(result.wasInterrupted());
  }
};
} // namespace
