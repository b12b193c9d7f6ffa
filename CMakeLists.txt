cmake_minimum_required(VERSION 3.25)
project(NSA VERSION 0.1.0 LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
include(cmake/AddNSA.cmake)

add_subdirectory(include/Dialect)
add_subdirectory(lib)
