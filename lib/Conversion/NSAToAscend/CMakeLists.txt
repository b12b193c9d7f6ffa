nsa_add_library(NSAToAscend
  SOURCES *.cpp
  LINK NSAAscendDialect NSADialect NSATransforms)
