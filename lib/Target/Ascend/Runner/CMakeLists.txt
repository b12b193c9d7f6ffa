nsa_add_library(NSAAscendRunner INTERNAL
  SOURCES *.cpp
  LINK NSAAscendToCpp NSASupport NSAToAscend ${CMAKE_DL_LIBS})
# For the signatures of the calls that it looks up in any toolkit.
target_include_directories(NSAAscendRunner SYSTEM PRIVATE
  ${NSA_SOURCE_DIR}/lib/Target/Ascend/StandIn/include)
add_dependencies(NSAAscendRunner NSAAscendStandIn)
