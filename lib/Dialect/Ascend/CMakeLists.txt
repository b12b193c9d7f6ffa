nsa_add_library(NSAAscendDialect SOURCES IR/*.cpp)
