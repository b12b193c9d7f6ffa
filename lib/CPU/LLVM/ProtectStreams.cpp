//===- ProtectStreams.cpp - Streamed stores that survive LLVM -------------===//

#include "CPU/LLVM/ProtectStreams.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

/// Intel's CPUs stream a word only from an integer register. LLVM folds a cast
/// into the store and then drops the hint, unless empty assembly hides the
/// cast.
static void storeFromIntegerRegister(LLVM::StoreOp store) {
  auto type = dyn_cast<VectorType>(store.getValue().getType());
  if (!type || !type.getElementType().isIntOrFloat())
    return;
  int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
  if (bits != 32 && bits != 64)
    return;
  ImplicitLocOpBuilder b(store.getLoc(), store);
  Type word = b.getIntegerType(bits);
  Value cast = LLVM::BitcastOp::create(b, word, store.getValue());
  auto hidden = LLVM::InlineAsmOp::create(
      b, word, cast, /*asm_string=*/"", /*constraints=*/"=r,0",
      /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
  store.getValueMutable().set(hidden.getRes());
}

void nsa::protectStreams(ModuleOp module) {
  module.walk([](LLVM::StoreOp store) {
    if (!store.getNontemporal())
      return;
    // Volatile stores stay in the order of memory.
    store.setVolatile_(true);
    storeFromIntegerRegister(store);
  });
}
