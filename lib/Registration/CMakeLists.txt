nsa_add_library(NSARegistration
  SOURCES
  Registration.cpp

  LINK
  NSADialect
  NSAToLinalg
  NSAToAscend
  NSATransforms
)
