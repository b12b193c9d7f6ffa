//===- CodeCache.cpp - Object code on disk --------------------------------===//
//
// An entry is an object file followed by its checksum. llvm::localCache checks
// nothing that it reads, and both it and llvm::pruneCache may end the process.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/JIT/CodeCache.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_sha1_ostream.h"
#include "llvm/Target/TargetMachine.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::nsa;
namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral kEntryExtension = ".nsa-code";

/// The GNU build ID of the binary that holds `function`, or "". It is read from
/// memory, since the file may have been replaced by now.
template <typename Function>
static StringRef getBuildID(Function *function) {
  struct Search {
    uintptr_t address;
    StringRef id;
  } search{reinterpret_cast<uintptr_t>(function), ""};
  auto visit = [](dl_phdr_info *binary, size_t, void *state) -> int {
    auto &[address, id] = *static_cast<Search *>(state);
    uintptr_t offset = address - binary->dlpi_addr;
    ArrayRef segments(binary->dlpi_phdr, binary->dlpi_phnum);
    if (llvm::none_of(segments, [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD &&
                 offset - segment.p_vaddr < segment.p_memsz;
        }))
      return false;
    for (const ElfW(Phdr) &segment : segments) {
      uintptr_t next = binary->dlpi_addr + segment.p_vaddr;
      uintptr_t end = next + (segment.p_type == PT_NOTE ? segment.p_memsz : 0);
      while (next < end) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(next);
        size_t header = llvm::alignTo(sizeof(*note) + note->n_namesz, 4);
        if (note->n_type == NT_GNU_BUILD_ID)
          id = {reinterpret_cast<const char *>(note) + header, note->n_descsz};
        next += llvm::alignTo(header + note->n_descsz, 4);
      }
    }
    return true;
  };
  dl_iterate_phdr(visit, &search);
  return search.id;
}

std::optional<CacheEntry> CacheEntry::get(const CodeCacheOptions &cache,
                                          ModuleOp module,
                                          const llvm::TargetMachine &machine) {
  StringRef compiler = getBuildID(&CacheEntry::get);
  if (cache.directory.empty() || compiler.empty())
    return std::nullopt;
  llvm::raw_sha1_ostream hash;
  hash << compiler << LLVM_VERSION_STRING << getBuildID(&writeBytecodeToFile)
       << getBuildID(&llvm::sys::path::get_separator) << machine.getTargetCPU()
       << machine.getTargetFeatureString();
  if (failed(writeBytecodeToFile(module, hash)))
    return std::nullopt;
  return CacheEntry(cache, llvm::toHex(hash.sha1(), /*LowerCase=*/true));
}

std::string CacheEntry::getPath() const {
  return (cache.directory + "/" + key + kEntryExtension).str();
}

std::string CacheEntry::getChecksum(StringRef object) const {
  llvm::BLAKE3 hash;
  hash.update(key);
  hash.update(object);
  return llvm::toStringRef(hash.final()).str();
}

std::unique_ptr<llvm::MemoryBuffer> CacheEntry::read() const {
  int file = open(getPath().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return nullptr;
  llvm::scope_exit closeFile([&] { close(file); });
  struct stat status;
  if (fstat(file, &status) || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH) ||
      uint64_t(status.st_size) > cache.maxBytes)
    return nullptr;
  // Volatile, since a mapped file that is cut short raises a signal.
  auto contents = llvm::MemoryBuffer::getOpenFile(
      file, key, status.st_size, /*RequiresNullTerminator=*/true,
      /*IsVolatile=*/true);
  if (!contents || status.st_size < LLVM_BLAKE3_OUT_LEN)
    return nullptr;
  StringRef object = (*contents)->getBuffer().drop_back(LLVM_BLAKE3_OUT_LEN);
  if (!(*contents)->getBuffer().ends_with(getChecksum(object)))
    return nullptr;
  // Most file systems record an access only once a day.
  const timespec accessedNow[] = {{0, UTIME_NOW}, {0, UTIME_OMIT}};
  futimens(file, accessedNow);
  return std::move(*contents);
}

static void evictOldestEntries(const CodeCacheOptions &cache) {
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  std::error_code error;
  for (fs::directory_iterator file(cache.directory, error), end;
       !error && file != end; file.increment(error))
    if (auto status = file->status();
        status && llvm::sys::path::extension(file->path()) == kEntryExtension)
      files.emplace_back(status->getLastAccessedTime(), status->getSize(),
                         file->path());
  llvm::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto &[accessed, size, path] : files) {
    total += size;
    if (total > cache.maxBytes)
      unlink(path.c_str());
  }
}

void CacheEntry::write(StringRef object) const {
  // A temporary file counts as an entry, so that one left by a killed process
  // is evicted in time.
  int file;
  SmallString<128> temporary;
  if (object.size() > cache.maxBytes ||
      fs::create_directories(cache.directory, /*IgnoreExisting=*/true,
                             fs::owner_all) ||
      fs::createUniqueFile(getPath() + "-%%%%%%%%" + kEntryExtension, file,
                           temporary, fs::OF_None,
                           fs::owner_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
  stream << object << getChecksum(object);
  stream.close();
  if (stream.has_error() || fs::rename(temporary, getPath()))
    unlink(temporary.c_str());
  stream.clear_error();
  evictOldestEntries(cache);
}
