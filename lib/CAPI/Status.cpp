//===- Status.cpp - What the run-time C API's files share -----------------===//

#include "CAPI/Status.h"

#include "Support/Files.h"
#include "Target/CPU/JIT/SourceModule.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::nsa;

struct NSAStatus {
  std::string message;
};

const char *nsaStatusGetMessage(const NSAStatus *status) {
  return status ? status->message.c_str() : "";
}

void nsaStatusDestroy(NSAStatus *status) { delete status; }

NSAStatus *nsa::toStatus(llvm::Error error, StringRef diagnostics) {
  if (!error)
    return nullptr;
  return new NSAStatus{(diagnostics + toString(std::move(error))).str()};
}

NSAStatus *nsa::withModule(const char *source, size_t size, const char *name,
                           function_ref<llvm::Error(ModuleOp)> use) {
  if (!source)
    return toStatus(llvm::createStringError("'source' is null"));
  std::string diagnostics;
  llvm::raw_string_ostream stream(diagnostics);
  auto parseAndUse = [&]() -> llvm::Error {
    auto buffer = decodeSource({source, size}, name ? name : "<source>");
    if (!buffer)
      return buffer.takeError();
    auto parsed = SourceModule::parse(std::move(*buffer), stream);
    return parsed ? use((*parsed)->get()) : parsed.takeError();
  };
  NSAStatus *status = nullptr;
  // The compiler recurses over nested regions, and a host's stack may be small.
  constexpr std::optional<unsigned> kStackBytes = 16 << 20;
  llvm::thread(kStackBytes, [&] {
    llvm::Error error = parseAndUse();
    status = toStatus(std::move(error), diagnostics);
  }).join();
  return status;
}
