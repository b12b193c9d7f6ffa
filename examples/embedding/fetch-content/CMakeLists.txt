# A parent that has its own MLIR and builds nsa-mlir from source:
#   cmake -S examples/embedding/fetch-content -B build-parent -DNSA_GIT_URL=URL
cmake_minimum_required(VERSION 3.25)
project(NSAParentExample LANGUAGES C CXX)

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)

# With a checkout at hand, add_subdirectory(PATH nsa) does the same.
include(FetchContent)
FetchContent_Declare(nsa GIT_REPOSITORY ${NSA_GIT_URL} GIT_TAG main)
FetchContent_MakeAvailable(nsa)

add_executable(importer ../importer.cpp)
target_link_libraries(importer PRIVATE NSA::Dialect)
