# One shared library, so that C and Python hosts need nothing else. It includes
# the core of MLIR's C API, which Debian ships only as archives.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
if(NOT NSA_DLPACK_INCLUDE_DIR)
  list(REMOVE_ITEM sources DLPack.cpp Runtime.cpp Source.cpp Status.cpp)
endif()
add_library(NSACAPI SHARED ${sources})
nsa_configure_target(NSACAPI)
target_link_libraries(NSACAPI PRIVATE NSARegistration NSASupport NSATransforms)
foreach(archive MLIRCAPIIR MLIRCAPIRegisterEverything MLIRCAPITransforms)
  # By file: the target would bring static copies of what libMLIR holds.
  target_link_libraries(NSACAPI PRIVATE
    $<LINK_LIBRARY:WHOLE_ARCHIVE,${LLVM_LIBRARY_DIR}/lib${archive}.a>)
endforeach()
target_link_libraries(NSACAPI PUBLIC NSAHeaders)
set_target_properties(NSACAPI PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${NSA_BINARY_DIR}/lib
  UNITY_BUILD ${NSA_UNITY_BUILD}
  # Every later release serves a program that was linked against the first.
  SOVERSION 0.1)
# With an RPATH instead of a RUNPATH, the loader also searches that of the host.
# Loaded first into conda's Python, we then bring the libstdc++ that PyTorch needs.
target_link_options(NSACAPI PRIVATE LINKER:--disable-new-dtags)
# The code cache tells builds apart by this.
target_link_options(NSACAPI PRIVATE LINKER:--build-id)
nsa_export_library(NSACAPI)
add_dependencies(nsa-tools NSACAPI)

if(NSA_DLPACK_INCLUDE_DIR)
  target_include_directories(NSACAPI SYSTEM PUBLIC
    $<BUILD_INTERFACE:${NSA_DLPACK_INCLUDE_DIR}>)
  target_link_libraries(NSACAPI PRIVATE NSAMPI NSARuntime)
else()
  message(STATUS "No run-time C API: it needs dlpack/dlpack.h (libdlpack-dev)")
endif()
