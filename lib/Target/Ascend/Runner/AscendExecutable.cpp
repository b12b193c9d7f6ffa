//===- AscendExecutable.cpp - A function, ready to run on a chip ----------===//

#include "Target/Ascend/Runner/AscendExecutable.h"

#include "Dialect/Ascend/Conversion/Passes.h"
#include "Dialect/Ascend/IR/AscendOps.h"
#include "Dialect/Ascend/Target/AscendToCpp.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

#include <acl/acl.h>
#include <nsa_stand_in.h>

using namespace mlir;
using namespace mlir::nsa;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

/// Calls the toolkit's `function`, and turns its status into an error.
#define NSA_INVOKE(function, ...)                                              \
  invoke<decltype(function)>(#function, __VA_ARGS__)

template <typename Function>
static Function *lookUp(const Toolkit &toolkit, const char *name) {
  return reinterpret_cast<Function *>(toolkit.lookUp(name));
}

template <typename Function, typename... Args>
Error AscendExecutable::invoke(const char *name, Args... args) {
  Function *function = lookUp<Function>(toolkit, name);
  if (!function)
    return createStringError("'" + toolkit.getRoot() + "' has no " + name);
  int status = function(args...);
  if (status == ACL_SUCCESS)
    return Error::success();
  auto *getCause =
      lookUp<decltype(aclGetRecentErrMsg)>(toolkit, "aclGetRecentErrMsg");
  const char *cause = getCause ? getCause() : nullptr;
  return createStringError(Twine(name) + " failed with status " +
                           Twine(status) + (cause ? ": " : "") +
                           StringRef(cause ? cause : ""));
}

static std::vector<unsigned> getElementSizes(TypeRange types) {
  std::vector<unsigned> sizes;
  for (Type type : types) {
    auto tensor = dyn_cast<ascend::DeviceTensorType>(type);
    sizes.push_back(
        ascend::getElementSize(tensor ? tensor.getElementType() : type));
  }
  return sizes;
}

Expected<std::unique_ptr<AscendExecutable>>
AscendExecutable::compile(ModuleOp module, StringRef function, Chip chip) {
  NSAToAscendPipelineOptions options;
  options.soc = stringifyChip(chip).str();
  PassManager manager(module.getContext());
  buildNSAToAscendPipeline(manager, options);
  std::string source;
  llvm::raw_string_ostream os(source);
  if (failed(manager.run(module)) || failed(ascend::translateToCpp(module, os)))
    return createStringError("cannot compile @" + function + " for " +
                             stringifyChip(chip));

  Expected<Toolkit> toolkit = Toolkit::load();
  if (!toolkit)
    return toolkit.takeError();
  Expected<void *> entry =
      toolkit->build(source, ascend::getEntryName(function));
  if (!entry)
    return entry.takeError();

  std::unique_ptr<AscendExecutable> executable(
      new AscendExecutable(std::move(*toolkit), chip));
  executable->entry = reinterpret_cast<NSAAscendEntry *>(*entry);
  FunctionType type =
      module.lookupSymbol<func::FuncOp>(function).getFunctionType();
  executable->argumentSizes = getElementSizes(type.getInputs().drop_front());
  executable->resultSizes = getElementSizes(type.getResults());
  if (Error error = executable->start())
    return error;
  return executable;
}

static bool isStandIn(const Toolkit &toolkit) {
  return toolkit.lookUp("nsaStandInSetChip");
}

Error AscendExecutable::start() {
  // The stand-in is the target's chip, unless its user has chosen one.
  if (isStandIn(toolkit) && !std::getenv("NSA_STAND_IN_SOC"))
    if (Error error =
            NSA_INVOKE(nsaStandInSetChip, stringifyChip(chip).str().c_str()))
      return error;
  if (Error error = NSA_INVOKE(aclInit, nullptr))
    return error;
  isInitialized = true;
  if (Error error = NSA_INVOKE(aclrtSetDevice, 0))
    return error;
  hasDevice = true;

  auto *getName = lookUp<decltype(aclrtGetSocName)>(toolkit, "aclrtGetSocName");
  const char *name = getName ? getName() : nullptr;
  if (name && identifyDevice(name) != chip)
    return createStringError("the target is " + stringifyChip(chip) +
                             ", but device 0 is an " + name +
                             (symbolizeChip(name) == chip
                                  ? ", a chip of the first generation"
                                  : ""));
  return NSA_INVOKE(aclrtCreateStream, &stream);
}

std::string AscendExecutable::describe() const {
  if (isStandIn(toolkit))
    return ("running as " + stringifyChip(chip) +
            " on the CANN stand-in, which uses the CPU and no Ascend device")
        .str();
  return ("running on " + stringifyChip(chip) + " with the CANN toolkit in '" +
          toolkit.getRoot() + "'")
      .str();
}

static size_t countBytes(const NSATensor &tensor, size_t elementSize) {
  for (int64_t size : ArrayRef(tensor.sizes, tensor.rank))
    elementSize *= size;
  return elementSize;
}

Error AscendExecutable::upload(NSATensor &tensor, unsigned elementSize) {
  size_t bytes = countBytes(tensor, elementSize);
  void *host = std::exchange(tensor.data, nullptr);
  if (bytes == 0)
    return Error::success();
  if (Error error = NSA_INVOKE(aclrtMalloc, &tensor.data, bytes,
                               ACL_MEM_MALLOC_HUGE_FIRST))
    return error;
  blocks.push_back(tensor.data);
  return NSA_INVOKE(aclrtMemcpy, tensor.data, bytes, host, bytes,
                    ACL_MEMCPY_HOST_TO_DEVICE);
}

Error AscendExecutable::download(NSATensor &tensor, unsigned elementSize) {
  constexpr size_t alignment = 64;
  size_t bytes = countBytes(tensor, elementSize);
  void *device = std::exchange(
      tensor.data,
      std::aligned_alloc(alignment, llvm::alignTo(bytes + 1, alignment)));
  if (!tensor.data)
    return createStringError("out of memory for a result of " + Twine(bytes) +
                             " bytes");
  return NSA_INVOKE(aclrtMemcpy, tensor.data, bytes, device, bytes,
                    ACL_MEMCPY_DEVICE_TO_HOST);
}

Error AscendExecutable::call(const NSATensor *arguments, NSATensor *results) {
  size_t downloaded = 0;
  auto run = [&]() -> Error {
    std::vector<NSATensor> inputs(arguments, arguments + argumentSizes.size());
    for (auto [input, size] : llvm::zip_equal(inputs, argumentSizes))
      if (Error error = upload(input, size))
        return error;
    NSAError fault;
    if (entry(stream, inputs.data(), results, &fault) != 0)
      return createStringError(StringRef(fault.message));
    for (const NSATensor &result : ArrayRef(results, resultSizes.size()))
      if (result.data)
        blocks.push_back(result.data);
    for (unsigned size : resultSizes)
      if (Error error = download(results[downloaded++], size))
        return error;
    return Error::success();
  };

  Error error = run();
  for (void *block : std::exchange(blocks, {}))
    error = llvm::joinErrors(std::move(error), NSA_INVOKE(aclrtFree, block));
  if (error)
    for (const NSATensor &result : ArrayRef(results, downloaded))
      std::free(result.data);
  return error;
}

Error AscendExecutable::finish() {
  Error error = Error::success();
  auto keep = [&](Error next) {
    error = llvm::joinErrors(std::move(error), std::move(next));
  };
  if (stream)
    keep(NSA_INVOKE(aclrtDestroyStream, std::exchange(stream, nullptr)));
  if (std::exchange(hasDevice, false))
    keep(NSA_INVOKE(aclrtResetDevice, 0));
  if (std::exchange(isInitialized, false))
    keep(invoke<decltype(aclFinalize)>("aclFinalize"));
  return error;
}

AscendExecutable::~AscendExecutable() { llvm::consumeError(finish()); }
