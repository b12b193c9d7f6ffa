nsa_add_library(NSATransforms
  SOURCES
    InferShapes.cpp
    RefineArguments.cpp
    SetTarget.cpp
  LINK
    NSADialect)
