nsa_add_library(NSAAscendDialect SOURCES AscendOps.cpp)
