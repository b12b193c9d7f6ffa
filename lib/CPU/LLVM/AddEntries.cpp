//===- AddEntries.cpp - C entries for public functions --------------------===//

#include "CPU/Access.h"
#include "CPU/IndexBuilder.h"
#include "CPU/LLVM/ReturnErrors.h"
#include "Dialect/NSA/CPU/CallingConvention.h"
#include "Dialect/NSA/CPU/Passes.h"
#include "Dialect/NSA/IR/NSAOps.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nsa {
#define GEN_PASS_DEF_CPUADDENTRIESPASS
#include "Dialect/NSA/CPU/Passes.h.inc"
} // namespace mlir::nsa

using namespace mlir;
using namespace mlir::nsa;

/// Keeps a function named `free` or `expf` apart from libc's.
static constexpr StringLiteral kBodyPrefix = "body.";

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
static Value buildByteCount(IndexBuilder &b, MemRefType type,
                            ValueRange sizes) {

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
  IndexBuilder b(op);
  auto sizes = llvm::map_to_vector(
      op.getMixedSizes(), [&](OpFoldResult size) { return b.index(size); });
  buildByteCount(b, op.getType(), sizes);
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
  Value getMember(Value array, unsigned index, size_t offset) {
    return LLVM::GEPOp::create(
        b, pointer, b.getI8Type(), array,
        LLVM::GEPArg(static_cast<int32_t>(index * sizeof(NSATensor) + offset)));
  }
  static size_t getSizeOffset(size_t dim) {
    return offsetof(NSATensor, sizes) + dim * sizeof(int64_t);
  }
  Value toI64(Value index) { return arith::IndexCastOp::create(b, i64, index); }
  Value readArgument(Value arguments, unsigned index, Type type);
  void writeResult(Value results, unsigned index, Value value);

  func::FuncOp function;
  const LLVMTypeConverter &converter;
  IndexBuilder b;
  Type pointer, i64;
};
} // namespace

Value EntryBuilder::readArgument(Value arguments, unsigned index, Type type) {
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
                    ("expected " + what + " of argument #" + Twine(index) +
                     " to be " + Twine(expected) + ", but found {}")
                        .str(),
                    size);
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

void EntryBuilder::writeResult(Value results, unsigned index, Value value) {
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
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, value);
  Value data = LLVM::IntToPtrOp::create(b, pointer, toI64(address));
  Value bytes = toI64(buildByteCount(b, type, sizes));
  write(
      func::CallOp::create(b, kClaimFunction, pointer, ValueRange{data, bytes})
          .getResult(0),
      offsetof(NSATensor, data));
}

void EntryBuilder::build(StringRef name) {
  auto entry = func::FuncOp::create(
      b, (NSA_ENTRY_PREFIX + name).str(),
      b.getFunctionType({pointer, pointer, pointer}, b.getI32Type()));
  b.setInsertionPointToStart(entry.addEntryBlock());
  SmallVector<Value> arguments;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    arguments.push_back(readArgument(entry.getArgument(0), index, type));
  for (OpResult result :
       func::CallOp::create(b, function, arguments).getResults())
    writeResult(entry.getArgument(1), result.getResultNumber(), result);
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
    for (func::FuncOp function : functions)
      newNames[function.getSymNameAttr()] =
          StringAttr::get(&getContext(), kBodyPrefix + function.getName());
    module.walk([&](func::CallOp call) {
      if (StringAttr name = newNames.lookup(call.getCalleeAttr().getAttr()))
        call.setCallee(name);
    });

    LLVMTypeConverter converter(&getContext());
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
    func::FuncOp::create(b, kClaimFunction,
                         b.getFunctionType({pointer, b.getI64Type()}, pointer))
        .setPrivate();
  }

private:
  static LogicalResult verify(ModuleOp module) {
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic() &&
          (failed(verifyPassable(function, "argument",
                                 function.getArgumentTypes())) ||
           failed(
               verifyPassable(function, "result", function.getResultTypes()))))
        return failure();
    WalkResult result = module.walk([](func::ConstantOp op) -> WalkResult {
      return op.emitOpError("takes a function's address, which the CPU "
                            "pipeline does not support; call it directly");
    });
    return failure(result.wasInterrupted());
  }
};
} // namespace
