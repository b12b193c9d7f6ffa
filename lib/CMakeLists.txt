add_subdirectory(Dialect)
add_subdirectory(Registration)
add_subdirectory(Support)
if(NOT TARGET NSACPU)
  return()
endif()
add_subdirectory(Runtime)
add_subdirectory(Runner)
add_subdirectory(CAPI)

# NSA::NSA, for a C++ host that wants everything.
add_library(NSA INTERFACE)
target_link_libraries(NSA INTERFACE NSARegistration NSARuntime)
nsa_export_library(NSA)
