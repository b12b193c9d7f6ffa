//===- Toolkit.cpp - Building C++ against CANN or the stand-in ------------===//

#include "Target/Ascend/Runner/Toolkit.h"

#include "Support/Files.h"
#include "Target/Ascend/Runner/DeferredSignals.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <unistd.h>

using namespace llvm;
using mlir::nsa::DeferredSignals;
using mlir::nsa::Toolkit;

/// Those that a toolkit has are linked. Their names differ between releases.
static constexpr StringLiteral kLibraries[] = {
    "ascendcl",          "acl_rt", "nnopbase", "opapi_math", "opapi_nn",
    "opapi_transformer", "opapi"};

/// The most of a compiler's output that an error repeats.
static constexpr size_t kMaxLogSize = 4000;

static std::string getSetting(StringRef name) {
  return sys::Process::GetEnv(name).value_or("");
}

/// An absolute path, which no compiler takes for an option.
static std::string makeAbsolute(StringRef path) {
  SmallString<128> absolute(path);
  if (sys::fs::make_absolute(absolute))
    return ("./" + path).str();
  return absolute.str().str();
}

static std::string findStandIn() {
  std::string program = sys::fs::getMainExecutable(
      nullptr, reinterpret_cast<void *>(&findStandIn));
  return (sys::path::parent_path(sys::path::parent_path(program)) +
          "/lib/nsa/ascend-stand-in")
      .str();
}

Expected<Toolkit> Toolkit::load() {
  std::string home = getSetting("ASCEND_HOME_PATH");
  Toolkit toolkit;
  toolkit.root = home.empty() ? findStandIn() : makeAbsolute(home);
  for (StringRef name : kLibraries) {
    std::string path = (toolkit.root + "/lib64/lib" + name + ".so").str();
    if (sys::fs::exists(path))
      toolkit.libraries.push_back(path);
  }
  if (toolkit.libraries.empty() ||
      !sys::fs::exists(toolkit.root + "/include/acl/acl.h"))
    return createStringError(
        (home.empty() ? "the CANN stand-in is missing: '"
                      : "ASCEND_HOME_PATH is not a CANN toolkit: '") +
        toolkit.root + "' lacks include/acl/acl.h or lib64/libascendcl.so");

  // Once loaded, they satisfy the built library without a search path.
  for (const std::string &path : toolkit.libraries) {
    toolkit.handles.push_back(dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL));
    if (!toolkit.handles.back())
      return createStringError("cannot load '" + path + "': " + dlerror());
  }
  return toolkit;
}

void *Toolkit::lookUp(const char *symbol) const {
  for (void *handle : handles)
    if (void *address = dlsym(handle, symbol))
      return address;
  return nullptr;
}

/// The compiler's path, and any words that follow it in $CXX.
static Expected<std::vector<std::string>> findCompiler() {
  std::string setting = getSetting("CXX");
  SmallVector<StringRef> words;
  if (sys::fs::can_execute(setting))
    words.push_back(setting);
  else
    SplitString(setting, words);
  if (words.empty()) {
    for (StringRef name : {"c++", "g++", "clang++", "clang++-22"})
      if (ErrorOr<std::string> path = sys::findProgramByName(name))
        return std::vector<std::string>{*path};
    return createStringError(
        "Ascend host code needs a C++ compiler: install one, or set CXX");
  }
  ErrorOr<std::string> path = sys::findProgramByName(words.front());
  if (!path || !sys::fs::can_execute(*path))
    return createStringError("CXX is '" + setting + "', which is no program");
  std::vector<std::string> command(words.begin(), words.end());
  command.front() = *path;
  return command;
}

static Error runCompiler(ArrayRef<std::string> command,
                         const std::string &directory, StringRef root) {
  SmallVector<StringRef> words(command.begin(), command.end());
  // The compiler's own temporary files then go with the directory.
  std::string setting = "TMPDIR=" + directory, log = directory + "/log",
              failure;
  SmallVector<StringRef> environment = {setting};
  for (char **entry = environ; *entry; ++entry)
    if (!StringRef(*entry).starts_with("TMPDIR="))
      environment.push_back(*entry);
  sys::ProcessInfo compiler =
      sys::ExecuteNoWait(words.front(), words, environment,
                         {StringRef(), StringRef(log), StringRef(log)},
                         /*MemoryLimit=*/0, &failure);
  DeferredSignals::forwardTo(compiler.Pid);
  bool succeeded = compiler.Pid != sys::ProcessInfo::InvalidPid &&
                   sys::Wait(compiler, std::nullopt, &failure).ReturnCode == 0;
  DeferredSignals::forwardTo(0);
  if (succeeded)
    return Error::success();
  if (auto output = MemoryBuffer::getFile(log))
    failure += (*output)->getBuffer().take_front(kMaxLogSize).rtrim();
  return createStringError("'" + words.front() +
                           "' cannot build the host code against '" + root +
                           "':\n" + failure);
}

Expected<void *> Toolkit::build(StringRef source,
                                const std::string &symbol) const {
  std::vector<std::string> command;
  if (Error error = findCompiler().moveInto(command))
    return error;
  DeferredSignals signals;
  SmallString<128> created;
  if (std::error_code code =
          sys::fs::createUniqueDirectory("nsa-ascend", created))
    return createStringError("cannot create a temporary directory: " +
                             code.message());
  std::string directory = makeAbsolute(created);
  scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(directory); });

  std::string input = directory + "/host.cpp", output = directory + "/host.so";
  if (Error error = writeFile(input, [&](raw_ostream &os) { os << source; }))
    return error;
  // The device does the work, so optimising the host code would gain nothing.
  command.insert(command.end(),
                 {"-std=c++17", "-O0", "-fPIC", "-shared", "-Wl,--no-undefined",
                  "-I", root + "/include", "-I", root + "/include/aclnn", "-o",
                  output, input});
  llvm::append_range(command, libraries);
  if (Error error = runCompiler(command, directory, root))
    return error;

  void *library = dlopen(output.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *address = library ? dlsym(library, symbol.c_str()) : nullptr;
  if (!address)
    return createStringError(Twine("cannot load the host code: ") + dlerror());
  return address;
}
