# The project that hosts.test builds against an installed package.
cmake_minimum_required(VERSION 3.25)
project(NSACompatibility LANGUAGES C CXX)

find_package(NSA 0.1 REQUIRED)
foreach(target
    NSA Dialect Transforms ToLinalg CPU AscendDialect ToAscend AscendToCpp Registration Runtime
    CAPI Headers nsa-opt nsa-run nsa-translate nsa-lsp-server)
  if(NOT TARGET NSA::${target})
    message(FATAL_ERROR "The package has lost the target NSA::${target}")
  endif()
endforeach()

set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/Inputs)
add_subdirectory(Inputs/hosts hosts)

# The rest sees the old headers in place of today's.
include_directories(BEFORE Inputs/include)

add_executable(old-c-runtime Inputs/hosts/c_runtime.c)
target_link_libraries(old-c-runtime PRIVATE NSA::CAPI)

add_executable(old-ahead-of-time Inputs/hosts/ahead_of_time.c)
add_dependencies(old-ahead-of-time ahead-of-time)
target_link_libraries(old-ahead-of-time PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/hosts/model.o ${LLVM_OPENMP} m)

add_custom_command(OUTPUT model.cpp
  COMMAND NSA::nsa-opt ${inputs}/ir/feeds_repeat.mlir --nsa-to-ascend-pipeline=soc=ascend910b
          --mlir-print-debuginfo -o model.mlir
  COMMAND NSA::nsa-translate --ascend-to-cpp model.mlir -o model.cpp
  VERBATIM)
set(stand_in ${NSA_INCLUDE_DIRS}/../lib/nsa/ascend-stand-in)
add_executable(old-ascend-host ascend_host.cpp model.cpp)
target_include_directories(old-ascend-host PRIVATE ${stand_in}/include)
target_link_libraries(old-ascend-host PRIVATE ${stand_in}/lib64/libascendcl.so)
