//===- Files.cpp - Reading sources and writing results --------------------===//

#include "Support/Files.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <tuple>

using namespace llvm;
using namespace mlir;
namespace fs = sys::fs;

static constexpr StringLiteral kUtf8Mark = "\xEF\xBB\xBF";

static bool isUTF16(StringRef contents) {
  return hasUTF16ByteOrderMark({contents.data(), contents.size()});
}

Expected<std::unique_ptr<MemoryBuffer>> nsa::decodeSource(StringRef contents,
                                                          StringRef name) {
  std::string converted;
  if (isUTF16(contents)) {
    std::string aligned = contents.str();
    if (!convertUTF16ToUTF8String({aligned.data(), aligned.size()}, converted))
      return createFileError(name, createStringError("not valid UTF-16"));
    contents = converted;
  }
  contents.consume_front(kUtf8Mark);
  return MemoryBuffer::getMemBufferCopy(contents, name);
}

Expected<std::unique_ptr<MemoryBuffer>> nsa::readSourceFile(StringRef path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> file =
      MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return createStringError("cannot read '" + path +
                             "': " + file.getError().message());
  StringRef contents = (*file)->getBuffer();
  if (isUTF16(contents) || contents.starts_with(kUtf8Mark))
    return decodeSource(contents, (*file)->getBufferIdentifier());
  return std::move(*file);
}

Expected<std::unique_ptr<nsa::OutputFile>>
nsa::OutputFile::open(StringRef path) {
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  if (Error error = file->openStream())
    return file->explain(std::move(error));
  return file;
}

/// The name under which a rename reaches the file that `path` stands for, so
/// that a symbolic link survives.
static ErrorOr<std::string> resolve(StringRef path) {
  SmallString<256> resolved;
  if (fs::real_path(path, resolved)) {
    StringRef parent = sys::path::parent_path(path);
    if (std::error_code code =
            fs::real_path(parent.empty() ? "." : parent, resolved))
      return code;
    sys::path::append(resolved, sys::path::filename(path));
  }
  return std::string(resolved);
}

Error nsa::OutputFile::openStream() {
  fs::file_status status;
  bool exists = !fs::status(path, status);
  if (path == "-" || path == "/dev/stdout" ||
      (exists && !fs::is_regular_file(status))) {
    std::error_code code;
    stream = std::make_unique<raw_fd_ostream>(
        path == "/dev/stdout" ? "-" : path, code);
    return errorCodeToError(code);
  }
  if (exists)
    if (std::error_code code = fs::access(path, fs::AccessMode::Write))
      return errorCodeToError(code);

  ErrorOr<std::string> resolved = resolve(path);
  if (!resolved)
    return errorCodeToError(resolved.getError());
  destination = *resolved;

  // Not fs::TempFile, which would replace a "%" in the directory name too.
  StringRef directory = sys::path::parent_path(destination);
  SmallString<32> name;
  fs::createUniquePath(".nsa-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  int descriptor = -1;
  temporary = (directory + "/" + name).str();
  if (std::error_code code =
          fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew)) {
    temporary.clear();
    return errorCodeToError(code);
  }
  sys::RemoveFileOnSignal(temporary);
  stream = std::make_unique<raw_fd_ostream>(descriptor, /*shouldClose=*/true);
  // Some file systems have no permissions to copy, which is no fault.
  if (exists)
    std::ignore = fs::setPermissions(descriptor, status.permissions());
  return Error::success();
}

nsa::OutputFile::~OutputFile() {
  // A stream that dies with an error ends the process.
  consumeError(close());
  if (temporary.empty())
    return;
  std::ignore = fs::remove(temporary);
  sys::DontRemoveFileOnSignal(temporary);
}

Error nsa::OutputFile::explain(Error cause) const {
  if (!cause)
    return cause;
  std::string name = path == "-" ? "the standard output" : "'" + path + "'";
  return createStringError("cannot write " + name + ": " +
                           toString(std::move(cause)));
}

Error nsa::OutputFile::close() {
  if (!stream)
    return Error::success();
  // A network file system may report a full disk only when a file is closed.
  if (temporary.empty())
    stream->flush();
  else
    stream->close();
  std::error_code code = stream->error();
  stream->clear_error();
  stream.reset();
  return explain(errorCodeToError(code));
}

Error nsa::OutputFile::commit() {
  if (Error error = close())
    return error;
  if (temporary.empty())
    return Error::success();
  return explain(errorCodeToError(fs::rename(temporary, destination)));
}

Error nsa::checkOutputPaths(ArrayRef<std::string> outputs,
                            ArrayRef<std::string> inputs) {
  StringSet<> destinations;
  for (const std::string &path : outputs) {
    // The reader of a named pipe would take a trial for the whole output.
    if (fs::get_file_type(path) == fs::file_type::fifo_file)
      continue;
    auto file = OutputFile::open(path);
    if (!file)
      return file.takeError();
    StringRef destination = (*file)->getDestination();
    if (destination.empty())
      continue;
    if (!destinations.insert(destination).second)
      return createStringError("'" + path + "' is given for two outputs");
    for (const std::string &input : inputs)
      if (fs::equivalent(input, destination))
        return createStringError("the output '" + Twine(path) +
                                 "' would replace the input '" + input + "'");
  }
  return Error::success();
}

Error nsa::writeFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  Expected<std::unique_ptr<OutputFile>> file = OutputFile::open(path);
  if (!file)
    return file.takeError();
  write((*file)->os());
  return (*file)->commit();
}
