cmake_minimum_required(VERSION 3.25)
if(SKBUILD AND NOT NSA_USERS_CXX)
  # pip would take g++, which needs twice clang's time for MLIR's headers.
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 c++)
endif()
project(NSA VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "An MLIR dialect for Native Sparse Attention and other CANN operators")

option(NSA_BUILD_TOOLS "Build the tools and the plugin" ${PROJECT_IS_TOP_LEVEL})
option(NSA_BUILD_TESTS "Add the check-nsa target" ${PROJECT_IS_TOP_LEVEL})
option(NSA_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(NSA_BUILD_PYTHON "Build the Python package" OFF)
# Most of a file's compile time goes to MLIR's headers.
option(NSA_UNITY_BUILD "Compile each library's files in batches" ON)
option(NSA_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
option(NSA_SANITIZE "Build with ASan and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # Assertions stay on: they cost little beside the time spent inside MLIR.
  set(CMAKE_C_FLAGS_RELEASE -O2)
  set(CMAKE_CXX_FLAGS_RELEASE -O2)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

if(NOT TARGET MLIR OR NOT MLIR_INCLUDE_DIRS)
  find_package(MLIR 22.1 CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
  if(NOT MLIR_FOUND)
    message(FATAL_ERROR "MLIR 22.1 is missing. On Debian 12, scripts/build and "
      "scripts/install-python install it. Elsewhere, set MLIR_DIR to the directory that "
      "holds MLIRConfig.cmake.")
  endif()
endif()
find_path(NSA_DLPACK_INCLUDE_DIR dlpack/dlpack.h)

set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NSA_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()
include(cmake/AddNSA.cmake)

add_subdirectory(include/Dialect)
if(PROJECT_IS_TOP_LEVEL OR NSA_INSTALL)
  add_subdirectory(lib)
else()
  # A parent project builds only what it links.
  add_subdirectory(lib EXCLUDE_FROM_ALL)
endif()
if(NSA_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(NSA_BUILD_TOOLS)
  add_subdirectory(tools)
  if(NSA_BUILD_TESTS)
    add_subdirectory(test)
  endif()
endif()
if(NSA_INSTALL)
  include(cmake/InstallNSA.cmake)
endif()
