//===- ReturnInMemory.cpp - Many results through a pointer ----------------===//

#include "Target/CPU/LLVM/ReturnInMemory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;
using namespace mlir::nsa;

namespace {
/// Where one function's results lie, counted in words of 8 bytes.
struct Frame {
  SmallVector<Type> types;
  SmallVector<int32_t> offsets;
  int32_t words = 0;
};
} // namespace

/// Fails for an unranked buffer, which upstream copies when it is returned.
static std::optional<Frame> layOut(TypeRange results,
                                   const LLVMTypeConverter &converter) {
  Frame frame;
  for (Type result : results) {
    Type type = converter.convertType(result);
    if (!type || isa<UnrankedMemRefType>(result))
      return std::nullopt;
    frame.types.push_back(type);
    frame.offsets.push_back(frame.words);
    frame.words += llvm::divideCeil(DataLayout().getTypeSize(type), 8);
  }
  return frame;
}

static Value getSlot(ImplicitLocOpBuilder &b, Value base, int32_t offset) {
  return LLVM::GEPOp::create(b, base.getType(), b.getI64Type(), base,
                             LLVM::GEPArg(offset));
}

static Value reinterpret(ImplicitLocOpBuilder &b, Value value, Type type) {
  return value.getType() == type
             ? value
             : UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

static void storeResults(func::FuncOp function, const Frame &frame) {
  Value base = function.front().addArgument(
      LLVM::LLVMPointerType::get(function.getContext()), function.getLoc());
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(), {}));
  function.walk([&](func::ReturnOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    for (auto [result, type, offset] :
         llvm::zip_equal(op.getOperands(), frame.types, frame.offsets)) {
      Value value = reinterpret(b, result, type);
      LLVM::StoreOp::create(b, value, getSlot(b, base, offset), 8);
    }
    op.getOperandsMutable().clear();
  });
}

static void loadResults(func::CallOp call, const Frame &frame, Value base) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  SmallVector<Value> operands(call.getOperands());
  operands.push_back(base);
  func::CallOp::create(b, call.getCallee(), TypeRange(), operands)
      ->setDiscardableAttrs(call->getDiscardableAttrDictionary());
  for (auto [result, type, offset] :
       llvm::zip_equal(call.getResults(), frame.types, frame.offsets)) {
    Value value = LLVM::LoadOp::create(b, type, getSlot(b, base, offset), 8);
    result.replaceAllUsesWith(reinterpret(b, value, result.getType()));
  }
  call.erase();
}

void nsa::returnInMemory(ModuleOp module, const LLVMTypeConverter &converter) {
  llvm::StringMap<Frame> frames;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() || function.isPublic() ||
        function.getNumResults() < 2)
      continue;
    if (std::optional<Frame> frame =
            layOut(function.getResultTypes(), converter))
      storeResults(function, frames[function.getName()] = *frame);
  }

  // All calls in a function share one place, as each is read at once.
  for (auto function : module.getOps<func::FuncOp>()) {
    SmallVector<func::CallOp> calls;
    int32_t words = 0;
    function.walk([&](func::CallOp call) {
      if (auto frame = frames.find(call.getCallee()); frame != frames.end()) {
        calls.push_back(call);
        words = std::max(words, frame->second.words);
      }
    });
    if (calls.empty())
      continue;
    auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                &function.front());
    Value base = LLVM::AllocaOp::create(
        b, b.getType<LLVM::LLVMPointerType>(), b.getI64Type(),
        LLVM::ConstantOp::create(b, b.getI64Type(), words));
    for (func::CallOp call : calls)
      loadResults(call, frames.at(call.getCallee()), base);
  }
}
