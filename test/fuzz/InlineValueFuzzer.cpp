//===- InlineValueFuzzer.cpp - Fuzzes the parser of inline values ---------===//

#include "nsa-run/InlineValue.h"
#include "nsa-run/Report.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace mlir::nsa;

/// Tensors up to this size are printed in full.
static constexpr int64_t kMostBytes = 1000;

/// What is parsed must come back the same after it is printed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef text(reinterpret_cast<const char *>(data), size);
  std::optional<ValueType> type =
      expectedToOptional(parseValueType(text.split('=').first));
  if (!type || *type->getByteSize() > kMostBytes)
    return 0;
  std::optional<Tensor> tensor =
      expectedToOptional(parseInlineValue(text, /*seed=*/0));
  if (!tensor)
    return 0;
  std::string printed = type->str() + "=";
  raw_string_ostream stream(printed);
  printTensor(*tensor, stream);
  Expected<Tensor> again = parseInlineValue(printed, /*seed=*/0);
  if (Error error =
          again ? compareTensors(*again, *tensor, {0, 0}) : again.takeError())
    report_fatal_error(std::move(error));
  return 0;
}
