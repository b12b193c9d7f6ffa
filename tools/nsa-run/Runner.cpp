//===- Runner.cpp - What nsa-run does -------------------------------------===//

#include "nsa-run/Runner.h"

#include "Dialect/NSA/IR/Chip.h"
#include "Dialect/NSA/Runtime/Executable.h"
#include "Support/Files.h"
#include "Support/TransformScripts.h"
#include "Target/Ascend/Runner/AscendExecutable.h"
#include "Target/CPU/JIT/SourceModule.h"
#include "Target/MPI/Partition.h"
#include "nsa-run/Calls.h"
#include "nsa-run/Crashes.h"
#include "nsa-run/Ranks.h"
#include "nsa-run/Values.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nsa;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static Expected<std::unique_ptr<SourceModule>> readModule(StringRef path) {
  setActivity("reading the module");
  auto source = readSourceFile(path);
  if (!source)
    return source.takeError();
  auto parsed =
      SourceModule::parse(std::move(*source), ranks::getDiagnostics());
  if (parsed)
    dropTransformScripts((*parsed)->get());
  return parsed;
}

/// Adds a hint to an error of the compiler, if an unranked argument may be why.
static Error hintAtUnrankedArgument(Error error, const Signature &signature,
                                    const RunOptions &options) {
  if (!error || (!options.dynamic && !options.inputs.empty()))
    return error;
  for (auto [position, parameter] : llvm::enumerate(signature.parameters))
    if (!parameter.shape)
      return createStringError(
          toString(std::move(error)) + "; argument " + Twine(position) +
          " of @" + signature.name + " is unranked: give it a rank, or " +
          (options.dynamic ? "drop --dynamic"
                           : "give each argument an --input"));
  return error;
}

static Error compileForCPU(ModuleOp module, const Signature &signature,
                           const RunOptions &options, Callee &callee) {
  Allocator allocator{pool::allocate, pool::release};
  if (options.guardPages)
    allocator = {guarded::allocate, guarded::release};
  std::shared_ptr<Executable> executable;
  if (Error error =
          Executable::compile(module, {options.cpu, options.threads, allocator})
              .moveInto(executable))
    return error;
  callee.isGuarded = options.guardPages;
  for (auto [position, parameter] : llvm::enumerate(signature.parameters))
    if (parameter.isDonated)
      callee.donated.push_back(position);
  callee.call = [executable, name = signature.name](const NSATensor *arguments,
                                                    NSATensor *results) {
    return executable->call(name, arguments, results);
  };
  return Error::success();
}

static Error compileForAscend(ModuleOp module, const Signature &signature,
                              Chip chip, Callee &callee) {
  std::shared_ptr<AscendExecutable> executable;
  if (Error error = AscendExecutable::compile(module, signature.name, chip)
                        .moveInto(executable))
    return error;
  llvm::errs() << "note: " << executable->describe() << '\n';
  callee.call = [executable](const NSATensor *arguments, NSATensor *results) {
    return executable->call(arguments, results);
  };
  callee.finish = [executable] { return executable->finish(); };
  return Error::success();
}

static bool targetsCPU(const RunOptions &options) {
  return StringRef(options.target).equals_insensitive("cpu");
}

/// Gives nothing for the CPU.
static Expected<std::optional<Chip>> parseTarget(const RunOptions &options) {
  if (targetsCPU(options))
    return std::nullopt;
  std::optional<Chip> chip = symbolizeChip(options.target);
  if (!chip)
    return createStringError("--target is 'cpu' or a chip: " +
                             describeUnknownChip(options.target));
  if (!options.cpu.empty() || options.guardPages)
    return createStringError("--cpu and --guard-pages need --target cpu");
  return chip;
}

static void printOutcome(const Outcome &outcome, const RunOptions &options,
                         raw_ostream &os) {
  for (auto [position, result] : llvm::enumerate(outcome.results)) {
    if (options.outputs.empty()) {
      os << "result " << position << ": tensor<" << result.getType().str()
         << ">\n";
      printTensor(result, os);
    }
    if (!options.expected.empty())
      os << "result " << position << " matches the expected value\n";
  }
  // Rounded up, so that no call seems to take no time.
  if (std::optional<double> median = outcome.medianMilliseconds)
    os << llvm::format("median_ms: %.3f\n", std::ceil(*median * 1e3) / 1e3);
}

static Error commitAll(ArrayRef<std::unique_ptr<OutputFile>> files) {
  for (const std::unique_ptr<OutputFile> &file : files)
    if (Error error = file->commit())
      return error;
  return Error::success();
}

static Error report(const Outcome &outcome, const RunOptions &options) {
  setActivity("reporting the results");
  if (Error error = checkResults(outcome.results, options))
    return error;
  auto files = writeResults(outcome.results, options);
  if (!files)
    return files.takeError();
  if (!llvm::is_contained(options.outputs, "-"))
    if (Error error = writeFile(
            "-", [&](raw_ostream &os) { printOutcome(outcome, options, os); }))
      return error;
  return commitAll(*files);
}

/// Without a `place` among ranks, this process computes everything.
static Expected<Outcome> compileAndCall(const RunOptions &options,
                                        const ranks::Place *place) {
  Expected<std::optional<Chip>> chip = parseTarget(options);
  if (!chip)
    return chip.takeError();
  auto source = readModule(options.source);
  if (!source)
    return source.takeError();
  ModuleOp module = (*source)->get();
  Expected<Signature> signature = isolateFunction(module, options.function);
  if (!signature)
    return signature.takeError();
  if (Error error = checkValueCounts(*signature, options))
    return error;
  if (Error error = checkOutputPaths(options.outputs, {options.source}))
    return error;

  setActivity("reading the inputs");
  Expected<std::vector<Tensor>> arguments = readArguments(*signature, options);
  if (!arguments)
    return arguments.takeError();

  setActivity("compiling");
  if (!place && failed(dropSharding(module)))
    return createStringError("cannot compile the module");
  if (!options.dynamic)
    if (Error error = specializeFunction(
            module, signature->name,
            llvm::map_to_vector(*arguments, std::mem_fn(&Tensor::getType))))
      return error;
  if (place && failed(partitionForRank(module, signature->name, place->rank,
                                       place->count)))
    return createStringError("cannot partition the module");
  Callee callee;
  callee.results = signature->results;
  if (Error error = *chip ? compileForAscend(module, *signature, **chip, callee)
                          : compileForCPU(module, *signature, options, callee))
    return hintAtUnrankedArgument(std::move(error), *signature, options);
  source->reset();

  setActivity("running the function");
  Expected<Outcome> outcome =
      callRepeatedly(callee, *arguments, options.repeat);
  if (!outcome)
    return outcome.takeError();
  if (callee.finish)
    if (Error error = callee.finish())
      return error;
  return outcome;
}

static std::vector<std::string> getInputPaths(const RunOptions &options) {
  std::vector<std::string> paths = options.inputs;
  paths.push_back(options.source);
  return paths;
}

/// Every rank reads the module and the inputs for itself.
static Error checkRankOptions(const RunOptions &options) {
  if (!targetsCPU(options))
    return createStringError("only --target cpu runs under mpirun");
  for (const std::string &path : getInputPaths(options)) {
    // An inline value is no file at all.
    bool isOther = false;
    if (path == "-" || (!llvm::sys::fs::is_other(path, isOther) && isOther))
      return createStringError("each rank must read '" + path +
                               "', so under mpirun it must be a regular file");
  }
  return Error::success();
}

static Error runAsRank(RunOptions options) {
  Expected<ranks::Place> place = ranks::join();
  if (!place)
    return place.takeError();
  // MPICH's libraries install handlers of their own.
  reportCrashesAsErrors();
  ranks::meet(checkRankOptions(options));
  if (std::exchange(options.dynamic, false) && place->rank == 0)
    llvm::WithColor::warning()
        << "--dynamic has no effect under mpirun, where "
           "the inputs' sizes decide what can be split\n";
  if (!options.threads)
    options.threads =
        std::max(1U, llvm::hardware_concurrency().compute_thread_count() /
                         place->neighbours);
  Expected<Outcome> outcome = compileAndCall(options, &*place);
  ranks::meet(outcome.takeError());
  ranks::leave();
  return place->rank == 0 ? report(*outcome, options) : Error::success();
}

Error nsa::runFunction(const RunOptions &options) {
  if (ranks::isUnderMPIRun())
    return runAsRank(options);
  Expected<Outcome> outcome = compileAndCall(options, nullptr);
  return outcome ? report(*outcome, options) : outcome.takeError();
}

static Error specializeToInputs(ModuleOp module, const Signature &signature,
                                const RunOptions &options) {
  if (Error error = checkValueCounts(signature, options))
    return error;
  auto types = readArgumentTypes(signature, options);
  if (!types)
    return types.takeError();
  return options.dynamic ? Error::success()
                         : specializeFunction(module, signature.name, *types);
}

Error nsa::compileToFiles(const RunOptions &options, ArrayRef<CodeFile> files) {
  if (Error error = checkOutputPaths(
          llvm::map_to_vector(files, std::mem_fn(&CodeFile::path)),
          getInputPaths(options)))
    return error;
  if (!targetsCPU(options))
    return createStringError("only CPU code can be written; for a chip, use "
                             "nsa-opt and nsa-translate --ascend-to-cpp");
  if (!options.outputs.empty() || !options.expected.empty() || options.repeat)
    return createStringError("an --emit flag runs nothing, so it goes without "
                             "--output, --expect and --repeat");
  if (ranks::isUnderMPIRun())
    return createStringError("an --emit flag writes unsharded code, so it goes "
                             "without mpirun");
  auto source = readModule(options.source);
  if (!source)
    return source.takeError();
  ModuleOp module = (*source)->get();

  setActivity("compiling");
  Signature signature;
  if (!options.function.empty() || !options.inputs.empty() ||
      getPublicFunctions(module).size() <= 1)
    if (Error error =
            isolateFunction(module, options.function).moveInto(signature))
      return error;
  if (failed(dropSharding(module)))
    return createStringError("cannot compile the module");
  if (!options.inputs.empty())
    if (Error error = specializeToInputs(module, signature, options))
      return error;
  std::vector<std::unique_ptr<OutputFile>> written;
  for (const auto &[path, format] : files) {
    if (Error error = OutputFile::open(path).moveInto(written.emplace_back()))
      return error;
    OwningOpRef<ModuleOp> copy = module.clone();
    if (Error error =
            emitCode(*copy, options.cpu, format, written.back()->os()))
      return hintAtUnrankedArgument(std::move(error), signature, options);
    if (Error error = written.back()->close())
      return error;
  }
  return commitAll(written);
}
