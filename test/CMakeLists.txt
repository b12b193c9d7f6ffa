# The first python3 on PATH may lack NumPy, so take the first that has it.
function(nsa_python_has_numpy result candidate)
  execute_process(COMMAND ${candidate} -c "import numpy"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(NSA_PYTHON python3 VALIDATOR nsa_python_has_numpy)
find_program(NSA_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
if(NOT NSA_PYTHON OR NOT NSA_LIT)
  message(STATUS "No check-nsa target: it needs lit and a Python with NumPy")
  return()
endif()

add_custom_target(nsa-test-depends)
add_dependencies(nsa-test-depends nsa-tools)

# nsa_add_test_tool(<name> SOURCES <file>... [LINK <library>...])
# A program that tests run by name. It is neither built by default nor installed.
function(nsa_add_test_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${ARG_SOURCES})
  nsa_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${NSA_BINARY_DIR}/test/bin)
  add_dependencies(nsa-test-depends ${name})
endfunction()

add_subdirectory(CAPI)
add_subdirectory(Target/Ascend/Inputs)
add_subdirectory(fuzz)

nsa_add_test_tool(nsa-test-opt SOURCES lib/TestInterfaces.cpp LINK NSAScheduling)

if(NSA_BUILD_PYTHON)
  find_package(Python REQUIRED)
  set(package_python ${Python_EXECUTABLE})
  add_dependencies(nsa-test-depends nsa-python)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-nsa
  COMMAND ${NSA_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(check-nsa nsa-test-depends)
