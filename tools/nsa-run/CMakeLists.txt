nsa_add_library(NSARunner INTERNAL SOURCES *.cpp EXCEPT nsa-run.cpp
  LINK NSAAscendRunner NSAMPI NSARuntime NSASupport)
target_include_directories(NSARunner PUBLIC ${NSA_SOURCE_DIR}/tools)

nsa_add_tool(nsa-run SOURCES nsa-run.cpp LINK NSARunner)
# Compiled code calls the wrappers in Ranks.cpp.
target_link_options(nsa-run PRIVATE LINKER:--export-dynamic-symbol=MPI_Allreduce
  LINKER:--export-dynamic-symbol=MPI_Comm_split)
