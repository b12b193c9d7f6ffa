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

static Error callPlainly(const Callee &callee, ArrayRef<Tensor> arguments,
                         std::vector<Tensor> &results) {
  SmallVector<NSATensor, 8> inputs, outputs(callee.results.size());
  for (const Tensor &argument : arguments)
    inputs.push_back(
        describeTensor(argument.getBytes().data(), argument.getShape()));
  if (Error error = callee.call(inputs.data(), outputs.data()))
    return error;
  for (auto [element, output] : zip_equal(callee.results, outputs))
    results.emplace_back(getResultType(element, output), output.data);
  return Error::success();
}

/// Copies the arguments into guarded memory, and the results out of it.
static Error callOnGuardedCopies(const Callee &callee,
                                 ArrayRef<Tensor> arguments,
                                 std::vector<Tensor> &results) {
  std::vector<NSATensor> inputs, outputs(callee.results.size());
  scope_exit releaseAll([&] {
    for (NSATensor &tensor : concat<NSATensor>(inputs, outputs))
      guarded::release(tensor.data);
  });
  for (const Tensor &argument : arguments) {
    ArrayRef<char> bytes = argument.getBytes();
    void *copy = guarded::allocate(argument.getElement().bytes, bytes.size());
    if (!copy)
      return createStringError("not enough memory for guard pages");
    std::memcpy(copy, bytes.data(), bytes.size());
    guarded::makeReadOnly(copy);
    inputs.push_back(describeTensor(copy, argument.getShape()));
  }
  if (Error error = callee.call(inputs.data(), outputs.data())) {
    outputs.clear();
    return error;
  }
  for (auto [element, output] : zip_equal(callee.results, outputs)) {
    Expected<Tensor> result = Tensor::allocate(getResultType(element, output));
    if (!result)
      return result.takeError();
    std::copy_n(static_cast<char *>(output.data), result->getBytes().size(),
                result->getBytes().data());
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

  std::vector<double> times;
  while (times.size() < repeat) {
    Clock::time_point start = Clock::now();
    outcome.results.clear();
    if (Error error = call(callee, arguments, outcome.results))
      return error;
    times.push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start)
            .count());
  }
  if (repeat)
    outcome.medianMilliseconds = findMedian(std::move(times));
  return outcome;
}
