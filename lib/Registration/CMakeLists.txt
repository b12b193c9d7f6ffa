nsa_add_library(NSARegistration
  SOURCES
  Registration.cpp

  LINK
  NSADialect
  NSACPU
  NSAToLinalg
  NSAToAscend
  NSATransforms
)
