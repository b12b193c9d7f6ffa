cmake_minimum_required(VERSION 3.25)
project(NSA VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "An MLIR dialect for Native Sparse Attention and other CANN operators")

option(NSA_BUILD_TOOLS "Build the tools and the plugin" ${PROJECT_IS_TOP_LEVEL})
option(NSA_BUILD_TESTS "Add the check-nsa target" ${PROJECT_IS_TOP_LEVEL})
option(NSA_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # Assertions stay on: they cost little beside the time spent inside MLIR.
  set(CMAKE_C_FLAGS_RELEASE -O2)
  set(CMAKE_CXX_FLAGS_RELEASE -O2)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

if(NOT TARGET MLIR)
  find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
endif()
include(cmake/AddNSA.cmake)

add_subdirectory(include/Dialect)
add_subdirectory(lib)
if(NSA_BUILD_TOOLS)
  add_subdirectory(tools)
  if(NSA_BUILD_TESTS)
    add_subdirectory(test)
  endif()
endif()
