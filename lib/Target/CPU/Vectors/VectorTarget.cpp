//===- VectorTarget.cpp - What the vectoriser knows about a CPU -----------===//

#include "Target/CPU/Vectors/VectorTarget.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;
using namespace mlir::nsa;

FailureOr<VectorTarget> VectorTarget::find(StringRef cpu, bool isPortable,
                                           Location loc) {
  llvm::StringMap<bool> features;
  if (cpu.empty() || cpu == "native") {
    features = llvm::sys::getHostCPUFeatures();
  } else if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) !=
             llvm::X86::CK_None) {
    SmallVector<StringRef> names;
    llvm::X86::getFeaturesForCPU(cpu, names);
    for (StringRef name : names)
      features[name] = true;
  } else if (cpu != "generic") {
    SmallVector<StringRef> known = {"native", "generic"};
    llvm::X86::fillValidCPUArchList(known, /*Only64Bit=*/true);
    return emitError(loc, "unknown CPU '")
           << cpu << "'; expected one of " << llvm::join(known, ", ");
  }
  VectorTarget target;
  if (features.lookup("avx512bw"))
    target.registerBits = 512;
  else if (features.lookup("avx2"))
    target.registerBits = 256;
  target.canStream = features.lookup("sse");
  target.convertsBFloat16 = !isPortable && features.lookup("avx512bf16");
  target.multipliesBFloat16 =
      target.convertsBFloat16 && features.lookup("sse4a");
  return target;
}
