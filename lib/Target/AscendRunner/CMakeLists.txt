nsa_add_library(NSAAscendRunner INTERNAL
  SOURCES
    AscendExecutable.cpp
    Toolkit.cpp
  LINK
    NSAAscendToCpp
    NSASupport
    NSAToAscend
    ${CMAKE_DL_LIBS})
# For the signatures of the calls that it looks up in any toolkit.
target_include_directories(NSAAscendRunner SYSTEM PRIVATE
  ${NSA_SOURCE_DIR}/lib/AscendStandIn/include)
add_dependencies(NSAAscendRunner NSAAscendStandIn)
