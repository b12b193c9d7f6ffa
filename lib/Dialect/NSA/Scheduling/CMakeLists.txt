nsa_add_library(NSAScheduling
  SOURCES *.cpp
  LINK NSADialect NSAToLinalg)
