nsa_add_library(NSAToLinalg
  SOURCES *.cpp
  LINK NSATransforms)
