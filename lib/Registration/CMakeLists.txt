nsa_add_library(NSARegistration
  SOURCES *.cpp
  LINK NSADialect NSACPU NSAToLinalg NSAToAscend NSATransforms)
