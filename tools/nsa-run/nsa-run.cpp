//===- nsa-run.cpp - Compiles a function and runs it ----------------------===//

#include "Dialect/NSA/Registration.h"
#include "Support/Tool.h"
#include "nsa-run/Crashes.h"
#include "nsa-run/Runner.h"

#include "mlir/IR/AsmState.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
namespace cl = llvm::cl;

static constexpr StringLiteral kOverview = R"(
nsa-run compiles a function and runs it, on the CPU or through Ascend host code.

Usage: nsa-run FILE.mlir [--input VALUE]... [OPTION]...

A VALUE is an .npy file, or 2x3xf32=1,2,3,4,5,6, or 2x3xf32=0.5 (all alike), or
2x3xf32=random. A scalar is i32=7.

Example:
  nsa-run model.mlir --input x.npy --input 32x4xbf16=random --output y.npy
)";

/// More is a typing error, and would exhaust the system.
static constexpr unsigned kMostThreads = 4096;

namespace {
struct Flags {
  llvm::Error run() const;

  cl::OptionCategory category{"nsa-run options"};

  cl::opt<std::string> source{cl::Positional, cl::Required,
                              cl::desc("FILE.mlir")};
  cl::opt<std::string> function{
      "function", cl::value_desc("NAME"), cl::cat(category),
      cl::desc("What to run (default: main, or the only public function)")};
  cl::list<std::string> inputs{"input", cl::value_desc("VALUE"),
                               cl::cat(category),
                               cl::desc("The next argument")};
  cl::list<std::string> outputs{
      "output", cl::value_desc("FILE.npy"), cl::cat(category),
      cl::desc("Where the next result goes (default: it is printed)")};
  cl::list<std::string> expected{"expect", cl::value_desc("VALUE"),
                                 cl::cat(category),
                                 cl::desc("What the next result must be")};
  cl::opt<double> rtol{
      "rtol", cl::cat(category),
      cl::desc("Relative tolerance of --expect (default: by type)")};
  cl::opt<double> atol{
      "atol", cl::cat(category),
      cl::desc("Absolute tolerance of --expect (default: by type)")};
  cl::opt<bool> cast{
      "cast", cl::cat(category),
      cl::desc("Convert inputs to the arguments' element types")};
  cl::opt<bool> dynamic{
      "dynamic", cl::cat(category),
      cl::desc("Do not specialize the function to its inputs' shapes")};
  cl::opt<std::string> target{
      "target", cl::value_desc("cpu|SOC"), cl::init("cpu"), cl::cat(category),
      cl::desc("The CPU (default), or a chip such as ascend910b")};
  cl::opt<std::string> cpu{
      "cpu", cl::value_desc("NAME"), cl::cat(category),
      cl::desc("Compile for a CPU such as x86-64-v3 (default: this one)")};
  cl::opt<unsigned> threads{
      "threads", cl::value_desc("N"), cl::cat(category),
      cl::desc("Use at most N threads (default: one for each core)")};
  cl::opt<unsigned> repeat{
      "repeat", cl::value_desc("N"), cl::cat(category),
      cl::desc("Call N more times, and print the median time")};
  cl::opt<bool> guardPages{
      "guard-pages", cl::cat(category),
      cl::desc("Catch leaks and accesses outside a buffer (slow)")};
  cl::opt<std::string> objectFile{
      "emit-object", cl::value_desc("FILE"), cl::cat(category),
      cl::desc("Write an object file, and run nothing")};
  cl::opt<std::string> assemblyFile{
      "emit-assembly", cl::value_desc("FILE"), cl::cat(category),
      cl::desc("Write assembly, and run nothing")};
  cl::opt<std::string> llvmFile{
      "emit-llvm", cl::value_desc("FILE"), cl::cat(category),
      cl::desc("Write optimized LLVM IR, and run nothing")};
};
} // namespace

static std::optional<double> getIfGiven(const cl::opt<double> &option) {
  return option.getNumOccurrences() ? std::optional<double>(option)
                                    : std::nullopt;
}

llvm::Error Flags::run() const {
  if (!(rtol >= 0 && atol >= 0))
    return llvm::createStringError("--rtol and --atol must be 0 or more");
  if (threads.getNumOccurrences() && (threads < 1 || threads > kMostThreads))
    return llvm::createStringError("--threads must be from 1 to " +
                                   Twine(kMostThreads));
  nsa::RunOptions options;
  options.source = source;
  options.function = function;
  options.inputs.assign(inputs.begin(), inputs.end());
  options.outputs.assign(outputs.begin(), outputs.end());
  options.expected.assign(expected.begin(), expected.end());
  options.tolerance = {getIfGiven(rtol), getIfGiven(atol)};
  options.target = target;
  options.cpu = cpu;
  options.threads = threads;
  options.repeat = repeat;
  options.dynamic = dynamic;
  options.cast = cast;
  options.guardPages = guardPages;

  SmallVector<nsa::CodeFile> files;
  for (auto [file, format] :
       {std::pair(&objectFile, nsa::CodeFormat::Object),
        std::pair(&assemblyFile, nsa::CodeFormat::Assembly),
        std::pair(&llvmFile, nsa::CodeFormat::LLVMIR)})
    if (file->getNumOccurrences())
      files.push_back({*file, format});
  return files.empty() ? nsa::runFunction(options)
                       : nsa::compileToFiles(options, files);
}

int main(int argc, char **argv) {
  llvm::InitLLVM initLLVM(argc, argv);
  nsa::reportCrashesAsErrors();
  // For the names that --mlir-print-ir-after takes.
  registerAllPasses();
  nsa::registerNSAPasses();
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  // libLLVM has a flag of this name, for link-time optimization.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  Flags flags;
  nsa::parseToolCommandLine(argc, argv, kOverview, {&flags.category});
  return nsa::reportToolError(flags.run());
}
