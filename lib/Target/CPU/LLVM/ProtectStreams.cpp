//===- ProtectStreams.cpp - Streamed stores that survive LLVM -------------===//

#include "Target/CPU/LLVM/ProtectStreams.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

/// Intel's CPUs stream a word only from an integer register.
static Value hideAsWord(ImplicitLocOpBuilder &b, Value vector, int64_t bits) {
  Type word = b.getIntegerType(bits);
  Value cast = LLVM::BitcastOp::create(b, word, vector);
  auto hidden = LLVM::InlineAsmOp::create(
      b, word, cast, /*asm_string=*/"", /*constraints=*/"=r,0",
      /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
  return hidden.getRes();
}

/// LLVM knows no streamed store of 16-bit floats.
static Value hideAsF32(ImplicitLocOpBuilder &b, Value vector, int64_t bits) {
  Type type = VectorType::get(bits / 32, b.getF32Type());
  Value cast = LLVM::BitcastOp::create(b, type, vector);
  return LLVM::CallIntrinsicOp::create(
             b, type, b.getStringAttr("llvm.arithmetic.fence"), cast)
      .getResult(0);
}

/// LLVM folds a cast into a store and may then drop its hint, unless an op that
/// gives no code hides the cast.
static void castToStreamableType(LLVM::StoreOp store) {
  auto type = dyn_cast<VectorType>(store.getValue().getType());
  if (!type || !type.getElementType().isIntOrFloat())
    return;
  int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
  ImplicitLocOpBuilder b(store.getLoc(), store);
  if (bits == 32 || bits == 64)
    store.getValueMutable().set(hideAsWord(b, store.getValue(), bits));
  else if (bits % 128 == 0 && type.getElementTypeBitWidth() == 16)
    store.getValueMutable().set(hideAsF32(b, store.getValue(), bits));
}

void nsa::protectStreams(ModuleOp module) {
  module.walk([](LLVM::StoreOp store) {
    if (!store.getNontemporal())
      return;
    // Volatile stores stay in the order of memory.
    store.setVolatile_(true);
    castToStreamableType(store);
  });
}
