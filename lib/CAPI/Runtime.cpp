//===- Runtime.cpp - C API that compiles and calls ------------------------===//

#include "Dialect/NSA/CAPI/Runtime.h"

#include "CAPI/DLPack.h"
#include "CAPI/Status.h"
#include "Dialect/NSA/Runtime/Executable.h"
#include "Support/TransformScripts.h"
#include "Target/CPU/JIT/MemoryPool.h"
#include "Target/CPU/JIT/Signature.h"
#include "Target/MPI/Partition.h"

#include <pthread.h>

using namespace mlir;
using namespace mlir::nsa;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

struct NSAExecutable {
  std::unique_ptr<Executable> code;
  std::vector<Signature> signatures;
};

/// Never destroyed, since a host may free a result as it exits.
static MemoryPool &getHostPool() {
  static MemoryPool *pool = [] {
    auto lock = [] { getHostPool().mutex.lock(); };
    auto unlock = [] { getHostPool().mutex.unlock(); };
    pthread_atfork(lock, unlock, unlock);
    return new MemoryPool(/*budget=*/PTRDIFF_MAX, /*maxIdle=*/256 << 20);
  }();
  return *pool;
}

static constexpr Allocator kHostAllocator = {
    [](size_t alignment, size_t size) {
      return getHostPool().allocate(alignment, size);
    },
    [](void *block) { getHostPool().release(block); }};

template <typename T>
static Error checkCount(const Signature &signature, StringRef what,
                        size_t wanted, const T *array, size_t given) {
  if (given != wanted)
    return createStringError("the number of " + what + " of @" +
                             signature.name + " is " + Twine(wanted) +
                             ", but got " + Twine(given));
  if (given && !array)
    return createStringError("the array of " + what + " is null");
  return Error::success();
}

static Expected<std::vector<ValueType>>
checkArguments(const Signature &signature, const DLTensor *arguments,
               size_t count) {
  if (Error error = checkCount(signature, "arguments",
                               signature.parameters.size(), arguments, count))
    return error;
  std::vector<ValueType> types;
  for (auto [position, parameter] : llvm::enumerate(signature.parameters)) {
    Expected<ValueType> type = getValueType(arguments[position]);
    if (!type || type->element != parameter.element ||
        !parameter.acceptsShape(type->shape))
      return createStringError(signature.describeMismatch(
          position,
          type ? "it is " + type->str() : toString(type.takeError())));
    types.push_back(std::move(*type));
  }
  return types;
}

static Error selectFunction(ModuleOp module, const NSACompileOptions &options) {
  Expected<Signature> signature = isolateFunction(module, options.function);
  if (!signature || !options.numExampleArguments)
    return signature.takeError();
  auto types = checkArguments(*signature, options.exampleArguments,
                              options.numExampleArguments);
  if (!types)
    return types.takeError();
  return specializeFunction(module, signature->name, *types);
}

static Error compile(ModuleOp module, const NSACompileOptions &options,
                     const CodeCacheOptions &cache, NSAExecutable &executable) {
  dropTransformScripts(module);
  if (failed(dropSharding(module)))
    return createStringError("cannot compile the module");
  if (options.function || options.numExampleArguments)
    if (Error error = selectFunction(module, options))
      return error;
  for (StringRef name : getPublicFunctions(module))
    if (Error error = Signature::get(module, name)
                          .moveInto(executable.signatures.emplace_back()))
      return error;
  return Executable::compile(module, {StringRef(options.cpu).str(),
                                      options.threads, kHostAllocator, cache})
      .moveInto(executable.code);
}

NSAStatus *nsaExecutableCompileCached(const char *source, size_t size,
                                      const NSACompileOptions *options,
                                      const char *cacheDirectory,
                                      uint64_t maxCacheBytes,
                                      NSAExecutable **executable) {
  if (executable)
    *executable = nullptr;
  if (!source || !executable)
    return toStatus(createStringError("'source' or 'executable' is null"));
  NSACompileOptions given = options ? *options : NSACompileOptions{};
  CodeCacheOptions cache{StringRef(cacheDirectory).str(), maxCacheBytes};
  auto compiled = std::make_unique<NSAExecutable>();
  NSAStatus *status =
      withModule(source, size, given.sourceName, [&](ModuleOp module) {
        return compile(module, given, cache, *compiled);
      });
  if (!status)
    *executable = compiled.release();
  return status;
}

NSAStatus *nsaExecutableCompile(const char *source, size_t size,
                                const NSACompileOptions *options,
                                NSAExecutable **executable) {
  return nsaExecutableCompileCached(source, size, options,
                                    /*cacheDirectory=*/nullptr,
                                    /*maxCacheBytes=*/0, executable);
}

void nsaExecutableDestroy(NSAExecutable *executable) { delete executable; }

static Expected<const Signature &>
findSignature(const NSAExecutable *executable, const char *function) {
  if (!executable)
    return createStringError("the executable is null");
  ArrayRef<Signature> signatures = executable->signatures;
  if (!function && signatures.size() == 1)
    return signatures.front();
  StringRef name = function ? function : "main";
  SmallVector<StringRef> names;
  for (const Signature &signature : signatures) {
    if (signature.name == name)
      return signature;
    names.push_back(signature.name);
  }
  return createMissingFunctionError(name, names);
}

NSAStatus *nsaExecutableGetArity(const NSAExecutable *executable,
                                 const char *function, size_t *numArguments,
                                 size_t *numResults) {
  Expected<const Signature &> signature = findSignature(executable, function);
  if (signature && numArguments)
    *numArguments = signature->parameters.size();
  if (signature && numResults)
    *numResults = signature->results.size();
  return toStatus(signature.takeError());
}

NSAStatus *nsaExecutableGetArgument(const NSAExecutable *executable,
                                    const char *function, size_t position,
                                    DLDataType *elementType, bool *isDonated) {
  Expected<const Signature &> signature = findSignature(executable, function);
  if (!signature)
    return toStatus(signature.takeError());
  if (position >= signature->parameters.size())
    return toStatus(createStringError("@" + signature->name +
                                      " has no argument " + Twine(position)));
  const Parameter &parameter = signature->parameters[position];
  if (elementType)
    *elementType = getDataType(parameter.element);
  if (isDonated)
    *isDonated = parameter.isDonated;
  return nullptr;
}

static Error checkDonations(const Signature &signature,
                            ArrayRef<ValueType> types,
                            ArrayRef<DenseElements> storage) {
  auto getEnd = [&](size_t argument) {
    return storage[argument].data + *types[argument].getByteSize();
  };
  for (auto [position, parameter] : llvm::enumerate(signature.parameters))
    for (size_t other = 0; parameter.isDonated && other < types.size(); ++other)
      if (other != position &&
          std::max(storage[position].data, storage[other].data) <
              std::min(getEnd(position), getEnd(other)))
        return createStringError(
            "argument " + Twine(position) + " of @" + signature.name +
            " is donated, but overlaps argument " + Twine(other));
  return Error::success();
}

template <typename Managed>
static Error call(const Executable &code, const Signature &signature,
                  const DLTensor *arguments, size_t numArguments,
                  Managed **results, size_t numResults) {
  auto types = checkArguments(signature, arguments, numArguments);
  if (!types)
    return types.takeError();
  if (Error error = checkCount(signature, "results", signature.results.size(),
                               results, numResults))
    return error;

  SmallVector<DenseElements> storage;
  SmallVector<NSATensor, 4> inputs, outputs(numResults);
  for (auto [position, type] : llvm::enumerate(*types)) {
    auto elements = DenseElements::get(arguments[position], type);
    if (!elements)
      return createStringError("cannot pass argument " + Twine(position) +
                               " of @" + signature.name + ": " +
                               toString(elements.takeError()));
    inputs.push_back(describeTensor(elements->data, type.shape));
    storage.push_back(std::move(*elements));
  }
  if (Error error = checkDonations(signature, *types, storage))
    return error;
  if (Error error = code.call(signature.name, inputs.data(), outputs.data()))
    return error;
  // A result that is a donated argument owns its memory only if that is our
  // copy.
  llvm::SmallDenseMap<const void *, DenseElements *> donated;
  for (auto [parameter, elements] : llvm::zip(signature.parameters, storage))
    if (parameter.isDonated)
      donated[elements.data] = &elements;
  for (auto [position, output] : llvm::enumerate(outputs)) {
    DenseElements *argument = donated.lookup(output.data);
    results[position] =
        toDLPack<Managed>(output, signature.results[position],
                          argument ? argument->copy.release() : output.data,
                          kHostAllocator.release);
  }
  return Error::success();
}

template <typename Managed>
static NSAStatus *callByName(const NSAExecutable *executable,
                             const char *function, const DLTensor *arguments,
                             size_t numArguments, Managed **results,
                             size_t numResults) {
  if (results)
    std::fill_n(results, numResults, nullptr);
  Expected<const Signature &> signature = findSignature(executable, function);
  if (!signature)
    return toStatus(signature.takeError());
  return toStatus(call(*executable->code, *signature, arguments, numArguments,
                       results, numResults));
}

NSAStatus *nsaExecutableCall(const NSAExecutable *executable,
                             const char *function, const DLTensor *arguments,
                             size_t numArguments, DLManagedTensor **results,
                             size_t numResults) {
  return callByName(executable, function, arguments, numArguments, results,
                    numResults);
}

NSAStatus *nsaExecutableCallVersioned(const NSAExecutable *executable,
                                      const char *function,
                                      const DLTensor *arguments,
                                      size_t numArguments,
                                      DLManagedTensorVersioned **results,
                                      size_t numResults) {
  return callByName(executable, function, arguments, numArguments, results,
                    numResults);
}
