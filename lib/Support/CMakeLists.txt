nsa_add_library(NSASupport
  SOURCES *.cpp)
set_source_files_properties(Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS NSA_VERSION="${NSA_VERSION}")
