//===- Ranks.cpp - The processes that mpirun starts -----------------------===//

#include "nsa-run/Ranks.h"

#include "Support/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Process.h"

#include <cstdlib>

using namespace mlir::nsa;
using llvm::sys::DynamicLibrary;
using llvm::sys::Process;

// MPICH's ABI, which upstream's lowering of the mpi dialect assumes too.
static constexpr const char *kLibrary = "libmpich.so.12";
static constexpr int kWorld = 0x44000000, kMin = 0x58000002;
static constexpr int kByte = 0x4c00010d, kInt = 0x4c000405;
static constexpr intptr_t kInPlace = -1;

static ranks::Place place;
static std::string heldDiagnostics;

/// MPI's own errors end the process, so there is no status to look at. The
/// pointers and integers that it takes must match its prototype in size.
template <typename... Arguments>
static int callMPI(const char *name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(
      DynamicLibrary::SearchForAddressOfSymbol(name))(arguments...);
}

bool ranks::isUnderMPIRun() {
  return Process::GetEnv("PMI_RANK") || Process::GetEnv("OMPI_COMM_WORLD_RANK");
}

llvm::Expected<ranks::Place> ranks::join() {
  if (!Process::GetEnv("PMI_RANK"))
    return llvm::createStringError(
        "this is Open MPI's mpirun; use MPICH's, which is mpirun.mpich");
  std::string problem;
  if (DynamicLibrary::LoadLibraryPermanently(kLibrary, &problem))
    return llvm::createStringError("cannot load MPICH: " + problem);
  callMPI("PMPI_Init", static_cast<int *>(nullptr),
          static_cast<char ***>(nullptr));
  callMPI("PMPI_Comm_rank", kWorld, &place.rank);
  callMPI("PMPI_Comm_size", kWorld, &place.count);
  if (!llvm::to_integer(Process::GetEnv("MPI_LOCALNRANKS").value_or(""),
                        place.neighbours))
    place.neighbours = place.count;
  return place;
}

llvm::raw_ostream &ranks::getDiagnostics() {
  static llvm::raw_string_ostream held(heldDiagnostics);
  if (place.rank == 0)
    return llvm::errs();
  return held;
}

static int allReduce(const void *send, void *receive, int count, int type,
                     int operation, int group) {
  return callMPI("PMPI_Allreduce", send, receive, count, type, operation,
                 group);
}

void ranks::meet(llvm::Error error) {
  int own = error ? place.rank : place.count, firstFailed = 0;
  allReduce(&own, &firstFailed, 1, kInt, kMin, kWorld);
  if (firstFailed == place.count)
    return;
  if (firstFailed == place.rank) {
    llvm::errs() << heldDiagnostics;
    reportToolError(std::move(error));
  }
  leave();
  std::_Exit(EXIT_FAILURE);
}

void ranks::leave() { callMPI("PMPI_Finalize"); }

// Compiled code finds these two before MPICH's, as MPI's profiling interface
// intends.
// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
extern "C" int MPI_Comm_split(int all, int color, int key, int *group) {
  ranks::meet(llvm::Error::success());
  return callMPI("PMPI_Comm_split", all, color, key, group);
}

/// Upstream makes a group for each all-reduce and never frees it, but MPICH has
/// room for only 2,048.
extern "C" int MPI_Allreduce(const void *send, void *receive, int count,
                             int type, int operation, int group) {
  ranks::meet(llvm::Error::success());
  int status = allReduce(send, receive, count, type, operation, group);
  return group == kWorld ? status : callMPI("PMPI_Comm_free", &group);
}

/// Target/MPI/Exchanges.h describes it.
extern "C" void nsaRunAllGather(void *buffer, int64_t rows, int64_t bytes,
                                int64_t color, int64_t key) {
  int group = 0, members = 0, column = 0, part = 0;
  MPI_Comm_split(kWorld, int(color), int(key), &group);
  callMPI("PMPI_Comm_size", group, &members);
  if (rows != 0 && bytes != 0) {
    callMPI("PMPI_Type_create_hvector", int(rows), int(bytes), members * bytes,
            kByte, &column);
    callMPI("PMPI_Type_create_resized", column, int64_t{0}, bytes, &part);
    callMPI("PMPI_Type_commit", &part);
    callMPI("PMPI_Allgather", kInPlace, 0, part, buffer, 1, part, group);
    for (int *type : {&part, &column})
      callMPI("PMPI_Type_free", type);
  }
  callMPI("PMPI_Comm_free", &group);
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
