nsa_add_library(NSARunner INTERNAL SOURCES *.cpp EXCEPT nsa-run.cpp
  LINK NSAAscendRunner NSAMPI NSARuntime NSASupport)
target_include_directories(NSARunner PUBLIC ${NSA_SOURCE_DIR}/tools)

nsa_add_tool(nsa-run SOURCES nsa-run.cpp LINK NSARunner)
# Compiled code calls these, in Ranks.cpp.
foreach(symbol MPI_Allreduce MPI_Comm_split nsaRunAllGather)
  target_link_options(nsa-run PRIVATE LINKER:--export-dynamic-symbol=${symbol})
endforeach()
