//===- NpyFuzzer.cpp - Fuzzes the reader of .npy files --------------------===//

#include "nsa-run/Npy.h"
#include "nsa-run/Report.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace mlir::nsa;

static Expected<Tensor> readBytes(StringRef bytes) {
  int file = memfd_create("input.npy", 0);
  raw_fd_ostream stream(file, /*shouldClose=*/true, /*unbuffered=*/true);
  stream << bytes;
  return readNpy("/proc/self/fd/" + std::to_string(file));
}

/// What is read must come back the same after it is written.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Expected<Tensor> tensor =
      readBytes({reinterpret_cast<const char *>(data), size});
  if (!tensor) {
    consumeError(tensor.takeError());
    return 0;
  }
  printTensor(*tensor, nulls());
  std::string written;
  raw_string_ostream stream(written);
  writeNpy(*tensor, stream);
  Tensor again = cantFail(readBytes(written));
  if (again.getType().str() != tensor->getType().str() ||
      again.getBytes() != tensor->getBytes())
    report_fatal_error("the tensor changed on its way through a file");
  return 0;
}
