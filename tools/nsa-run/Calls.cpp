//===- Calls.cpp - Timed and guarded calls --------------------------------===//

#include "nsa-run/Calls.h"

#include "Target/CPU/JIT/Signature.h"
#include "llvm/ADT/ScopeExit.h"

#include <chrono>
#include <cstring>

using namespace llvm;
using namespace mlir::nsa;

static ValueType getResultType(ElementType element, const NSATensor &result) {
  return {element, {result.sizes, result.sizes + result.rank}};
}

static bool isDonatedMemory(const Callee &callee, ArrayRef<NSATensor> inputs,
                            const NSATensor &output) {
  return any_of(callee.donated, [&](size_t argument) {
    return inputs[argument].data == output.data;
  });
}

static Expected<Tensor> copyTensor(const ValueType &type, const void *data) {
  Expected<Tensor> copy = Tensor::allocate(type);
  if (copy)
    std::copy_n(static_cast<const char *>(data), copy->getBytes().size(),
                copy->getBytes().data());
  return copy;
}

static Error callPlainly(const Callee &callee, ArrayRef<Tensor> arguments,
                         std::vector<Tensor> &results) {
  SmallVector<NSATensor, 8> inputs, outputs(callee.results.size());
  for (const Tensor &argument : arguments)
    inputs.push_back(
        describeTensor(argument.getBytes().data(), argument.getShape()));
  if (Error error = callee.call(inputs.data(), outputs.data()))
    return error;
  for (auto [element, output] : zip_equal(callee.results, outputs))
    results.emplace_back(getResultType(element, output), output.data,
                         !isDonatedMemory(callee, inputs, output));
  return Error::success();
}

/// Copies the arguments into guarded memory, and the results out of it.
static Error callOnGuardedCopies(const Callee &callee,
                                 ArrayRef<Tensor> arguments,
                                 std::vector<Tensor> &results) {
  std::vector<NSATensor> inputs, outputs(callee.results.size());
  scope_exit releaseAll([&] {
    for (NSATensor &output : outputs)
      if (output.data && !isDonatedMemory(callee, inputs, output))
        guarded::release(output.data);
    for (NSATensor &input : inputs)
      guarded::release(input.data);
  });
  for (const Tensor &argument : arguments) {
    ArrayRef<char> bytes = argument.getBytes();
    void *copy = guarded::allocate(argument.getElement().bytes, bytes.size());
    if (!copy)
      return createStringError("not enough memory for guard pages");
    std::memcpy(copy, bytes.data(), bytes.size());
    if (!is_contained(callee.donated, inputs.size()))
      guarded::makeReadOnly(copy);
    inputs.push_back(describeTensor(copy, argument.getShape()));
  }
  if (Error error = callee.call(inputs.data(), outputs.data())) {
    outputs.clear();
    return error;
  }
  for (auto [element, output] : zip_equal(callee.results, outputs)) {
    Expected<Tensor> result =
        copyTensor(getResultType(element, output), output.data);
    if (!result)
      return result.takeError();
    results.push_back(std::move(*result));
  }
  return Error::success();
}

static Error callGuarded(const Callee &callee, ArrayRef<Tensor> arguments,
                         std::vector<Tensor> &results) {
  for (guarded::Edge edge : {guarded::Edge::Start, guarded::Edge::End}) {
    guarded::setGuardedEdge(edge);
    results.clear();
    Error error = callOnGuardedCopies(callee, arguments, results);
    if (size_t leaked = guarded::countLiveBlocks())
      return joinErrors(std::move(error),
                        createStringError("the compiled code leaked " +
                                          Twine(leaked) + " of its blocks"));
    if (error)
      return error;
  }
  return Error::success();
}

static double findMedian(std::vector<double> times) {
  llvm::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Expected<Outcome> mlir::nsa::callRepeatedly(const Callee &callee,
                                            ArrayRef<Tensor> arguments,
                                            unsigned repeat) {
  using Clock = std::chrono::steady_clock;
  auto *call = callee.isGuarded ? callGuarded : callPlainly;
  Outcome outcome;
  if (Error error = call(callee, arguments, outcome.results))
    return error;

  // Later calls see what this one has left in its donated arguments.
  std::vector<Tensor> later;
  std::vector<Tensor> &results =
      callee.donated.empty() ? outcome.results : later;
  if (!callee.donated.empty())
    for (Tensor &result : outcome.results)
      if (Error error = copyTensor(result.getType(), result.getBytes().data())
                            .moveInto(result))
        return error;

  std::vector<double> times;
  while (times.size() < repeat) {
    Clock::time_point start = Clock::now();
    results.clear();
    if (Error error = call(callee, arguments, results))
      return error;
    times.push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start)
            .count());
  }
  if (repeat)
    outcome.medianMilliseconds = findMedian(std::move(times));
  return outcome;
}
