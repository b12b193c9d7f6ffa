nsa_add_library(NSADialect SOURCES IR/*.cpp Shape/*.cpp Utils/*.cpp)
nsa_add_library(NSATransforms
  SOURCES Analysis/*.cpp Sizes/*.cpp Symbolic/*.cpp Transforms/*.cpp
  LINK NSADialect)
