# The package nsa_mlir. It is put together in this directory's build directory,
# which can go on PYTHONPATH, and pip installs it as the component `python`.

if(NOT NSA_DLPACK_INCLUDE_DIR)
  message(FATAL_ERROR "The Python package needs dlpack/dlpack.h (libdlpack-dev)")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.10 CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/nsa_mlir)

nanobind_add_module(NSAPythonExtension NB_SUPPRESS_WARNINGS Native.cpp)
target_link_libraries(NSAPythonExtension PRIVATE NSACAPI)
target_compile_definitions(NSAPythonExtension PRIVATE NSA_VERSION="${NSA_VERSION}")
target_compile_options(NSAPythonExtension PRIVATE -Wall -Wextra
  $<$<BOOL:${NSA_WARNINGS_AS_ERRORS}>:-Werror>)
# As for NSACAPI: with an RPATH, conda's Python gets conda's libstdc++.
target_link_options(NSAPythonExtension PRIVATE LINKER:--disable-new-dtags)
set_target_properties(NSAPythonExtension PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  nsa_mlir/*.py nsa_mlir/*.pyi nsa_mlir/py.typed)
foreach(source ${sources})
  configure_file(${source} ${source} COPYONLY)
endforeach()

list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
add_custom_command(OUTPUT ops.json
  COMMAND llvm-tblgen --dump-json ${includes} -I${NSA_SOURCE_DIR}/include
          ${NSA_SOURCE_DIR}/include/Dialect/NSA/IR/NSAOps.td
          -o ${CMAKE_CURRENT_BINARY_DIR}/ops.json -d ops.json.d
  DEPFILE ops.json.d
  VERBATIM)
add_custom_command(OUTPUT ${package}/torch/_ops.py
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_ops.py
          ops.json ${package}/torch/_ops.py
  DEPENDS generate_ops.py ops.json
  VERBATIM)
add_custom_target(nsa-python ALL DEPENDS NSAPythonExtension ${package}/torch/_ops.py)

set(only_for_pip COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package} DESTINATION . ${only_for_pip}
  FILES_MATCHING REGEX "\\.(pyi?|typed)$" PATTERN __pycache__ EXCLUDE)
install(TARGETS NSAPythonExtension NSACAPI
  LIBRARY DESTINATION nsa_mlir ${only_for_pip} NAMELINK_SKIP)
