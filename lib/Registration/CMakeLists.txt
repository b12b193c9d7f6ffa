nsa_add_library(NSARegistration
  SOURCES *.cpp
  LINK NSADialect NSACPU NSAScheduling NSAToLinalg NSAToAscend NSATransforms)
