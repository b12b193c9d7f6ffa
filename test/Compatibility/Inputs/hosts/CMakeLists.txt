# Hosts of an installed package:
#   cmake -S examples/embedding -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(NSAEmbeddingExamples LANGUAGES C CXX)

find_package(NSA REQUIRED)
add_compile_options(-Wall -Wextra -Wno-unused-parameter)

# The ops and their types alone: no passes, no JIT and no back end.
add_executable(importer importer.cpp)
target_link_libraries(importer PRIVATE NSA::Dialect)

add_subdirectory(host-dialect)

add_executable(c-passes c_passes.c)
target_link_libraries(c-passes PRIVATE NSA::CAPI)

add_executable(c-runtime c_runtime.c)
target_link_libraries(c-runtime PRIVATE NSA::CAPI)

# Ahead of time: the program links an object file, OpenMP and libm.
add_custom_command(OUTPUT model.o
  COMMAND NSA::nsa-run ${CMAKE_CURRENT_SOURCE_DIR}/model.mlir --emit-object=model.o
  DEPENDS model.mlir NSA::nsa-run
  VERBATIM)
find_library(LLVM_OPENMP omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_executable(ahead-of-time ahead_of_time.c model.o)
target_link_libraries(ahead-of-time PRIVATE NSA::Headers ${LLVM_OPENMP} m)
