add_subdirectory(CAPI)
add_subdirectory(Conversion/NSAToAscend)
add_subdirectory(Conversion/NSAToLinalg)
add_subdirectory(Dialect)
add_subdirectory(Dialect/NSA/Scheduling)
add_subdirectory(Registration)
add_subdirectory(Support)
add_subdirectory(Target)

# NSA::NSA, for a C++ host that wants everything.
add_library(NSA INTERFACE)
target_link_libraries(NSA INTERFACE NSAAscendToCpp NSARegistration NSARuntime)
nsa_export_library(NSA)
