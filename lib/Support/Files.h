//===- Files.h - Reading sources and writing results ------------*- C++ -*-===//

#ifndef LIB_SUPPORT_FILES_H
#define LIB_SUPPORT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <string>

namespace mlir::nsa {

/// A copy of `contents` that MLIR's parser can read: UTF-8 with no byte-order
/// mark, or bytecode as it is.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
decodeSource(llvm::StringRef contents, llvm::StringRef name);

/// Reads and decodes `path`, or the standard input for "-".
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSourceFile(llvm::StringRef path);

/// An output that replaces the file at its path only once it is complete.
/// Devices, pipes and "-", the standard output, are written directly.
///
/// llvm::ToolOutputFile truncates the old file at once, and llvm::writeToOutput
/// ends the process when the disk is full.
class OutputFile {
public:
  static llvm::Expected<std::unique_ptr<OutputFile>> open(llvm::StringRef path);
  ~OutputFile();

  llvm::raw_ostream &os() { return *stream; }

  /// The file that `commit` replaces, or "" for one that is written directly.
  llvm::StringRef getDestination() const { return destination; }

  /// Ends the writing, and reports any write that failed.
  llvm::Error close();

  /// Puts the file in its place. Without this call it is discarded.
  llvm::Error commit();

private:
  explicit OutputFile(llvm::StringRef path) : path(path) {}
  llvm::Error openStream();
  llvm::Error explain(llvm::Error cause) const;

  std::string path;
  std::string destination;
  std::string temporary;
  std::unique_ptr<llvm::raw_fd_ostream> stream;
};

/// Fails if an output cannot be written, or would replace another one or one of
/// the `inputs`, under whichever name.
llvm::Error checkOutputPaths(llvm::ArrayRef<std::string> outputs,
                             llvm::ArrayRef<std::string> inputs);

/// Writes one `OutputFile`.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace mlir::nsa

#endif // LIB_SUPPORT_FILES_H
