nsa_add_library(NSARunner INTERNAL SOURCES *.cpp EXCEPT nsa-run.cpp
  LINK NSAAscendRunner NSARuntime NSASupport)
target_include_directories(NSARunner PUBLIC ${NSA_SOURCE_DIR}/tools)

nsa_add_tool(nsa-run SOURCES nsa-run.cpp LINK NSARunner)
