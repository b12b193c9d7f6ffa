# Helpers that declare the project's targets.

add_custom_target(NSAGeneratedHeaders)
add_custom_target(nsa-tools)

# nsa_tablegen(<file.td> <output> "<flags>" [<output> "<flags>"]...)
function(nsa_tablegen source)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
    add_custom_command(
      OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} ${includes} -I${NSA_SOURCE_DIR}/include
              ${CMAKE_CURRENT_SOURCE_DIR}/${source}
              --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${source}
      DEPFILE ${output}.d
      VERBATIM)
    list(APPEND outputs ${output})
  endwhile()
  file(RELATIVE_PATH name ${NSA_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER NSA_${name} name)
  add_custom_target(${name} DEPENDS ${outputs})
  add_dependencies(NSAGeneratedHeaders ${name})
endfunction()

# Makes NSAFoo available to hosts as NSA::Foo, and installs it.
function(nsa_export_library target)
  string(REGEX REPLACE "^NSA(.)" "\\1" name ${target})
  add_library(NSA::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(NSA_INSTALL)
    install(TARGETS ${target} EXPORT NSATargets DESTINATION lib)
  endif()
endfunction()

# Our include paths and MLIR's. NSAConfig.cmake adds the latter after installation.
add_library(NSAHeaders INTERFACE)
target_include_directories(NSAHeaders INTERFACE
  $<BUILD_INTERFACE:${NSA_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_include_directories(NSAHeaders SYSTEM INTERFACE
  $<BUILD_INTERFACE:${NSA_BINARY_DIR}/include>
  "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
add_dependencies(NSAHeaders NSAGeneratedHeaders)
nsa_export_library(NSAHeaders)

# Gives a target the project's language level, warnings and include paths.
function(nsa_configure_target target)
  # A host of a static library compiles and links against MLIR as we do.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    set(scope PUBLIC)
  else()
    set(scope PRIVATE)
  endif()
  target_compile_features(${target} ${scope} cxx_std_17)
  target_link_libraries(${target} ${scope} NSAHeaders MLIR LLVM)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-unused-parameter
    $<$<BOOL:${NSA_WARNINGS_AS_ERRORS}>:-Werror>)
  target_include_directories(${target} PRIVATE ${NSA_SOURCE_DIR}/lib)
  target_include_directories(${target} SYSTEM PRIVATE ${NSA_BINARY_DIR}/lib)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

# nsa_add_library(<name> [INTERNAL] SOURCES <glob>... [EXCEPT <file>...] [LINK <library>...])
# An INTERNAL library serves our tools alone, and is not installed. The globs
# spare a new file an entry in a list.
function(nsa_add_library name)
  cmake_parse_arguments(ARG "INTERNAL" "" "SOURCES;EXCEPT;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARG_SOURCES})
  list(REMOVE_ITEM sources ${ARG_EXCEPT})
  add_library(${name} STATIC ${sources})
  nsa_configure_target(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${NSA_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 16)
  if(NOT ARG_INTERNAL)
    nsa_export_library(${name})
  endif()
endfunction()

# nsa_add_tool(<name> SOURCES <file>... [LINK <library>...])
function(nsa_add_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  nsa_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${NSA_BINARY_DIR}/bin)
  add_dependencies(nsa-tools ${name})
  if(NSA_INSTALL)
    install(TARGETS ${name} EXPORT NSATargets DESTINATION bin)
  endif()
endfunction()
