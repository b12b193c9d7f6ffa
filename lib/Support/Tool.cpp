//===- Tool.cpp - What the command-line tools share -----------------------===//

#include "Support/Tool.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstdlib>
#include <map>

using namespace llvm;
using namespace mlir;

/// The visible options of `categories`, by name.
static std::map<StringRef, cl::Option *>
findOptions(ArrayRef<cl::OptionCategory *> categories) {
  std::map<StringRef, cl::Option *> options;
  for (auto &[name, option] : cl::getRegisteredOptions())
    if (option->getOptionHiddenFlag() == cl::NotHidden &&
        any_of(categories, [option = option](cl::OptionCategory *category) {
          return is_contained(option->Categories, category);
        }))
      options.emplace(option->ArgStr, option);
  return options;
}

static void printOptions(ArrayRef<cl::OptionCategory *> categories) {
  std::map<StringRef, cl::Option *> options = findOptions(categories);
  size_t width = 0;
  for (cl::Option *option : make_second_range(options))
    width = std::max(width, option->getOptionWidth());
  if (!options.empty())
    outs() << "\nOptions:\n";
  for (cl::Option *option : make_second_range(options))
    option->printOptionInfo(width);
}

void nsa::installToolHelp(StringRef overview,
                          ArrayRef<cl::OptionCategory *> categories,
                          std::function<void()> printMore) {
  cl::SetVersionPrinter([](raw_ostream &os) {
    os << "nsa-mlir version " NSA_VERSION "\n"
       << "LLVM version " LLVM_VERSION_STRING "\n";
  });

  cl::getRegisteredOptions()["help"]->removeArgument();
  static cl::opt<bool> help("help", cl::desc("Show this tool's own options"));
  static cl::alias shortHelp("h", cl::aliasopt(help), cl::Hidden);
  help.setCallback([overview = overview.trim().str(),
                    categories = categories.vec(),
                    printMore = std::move(printMore)](bool) {
    outs() << overview << "\n";
    if (printMore)
      printMore();
    printOptions(categories);
    outs() << "\n--version shows the version, and --help-hidden the options "
              "of MLIR and LLVM too.\n";
    std::exit(EXIT_SUCCESS);
  });
}

void nsa::ignoreWriteSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void nsa::parseToolCommandLine(int argc, char **argv, StringRef overview,
                               ArrayRef<cl::OptionCategory *> categories) {
  ignoreWriteSignals();
  installToolHelp(overview, categories);
  if (cl::ParseCommandLineOptions(argc, argv, overview, &errs()))
    return;
  errs() << "The options are:";
  for (const auto &[name, option] : findOptions(categories))
    if (!name.empty())
      errs() << (name.size() == 1 ? " -" : " --") << name;
  errs() << "\n";
  std::exit(EXIT_FAILURE);
}

int nsa::reportToolError(Error error) {
  if (!error)
    return EXIT_SUCCESS;
  handleAllErrors(std::move(error), [](const ErrorInfoBase &cause) {
    std::string message = cause.message();
    // A failed run-time check comes as a whole diagnostic.
    bool isDiagnostic = StringRef(": " + message).contains(": error: ");
    (isDiagnostic ? errs() : WithColor::error()) << message << "\n";
  });
  return EXIT_FAILURE;
}
