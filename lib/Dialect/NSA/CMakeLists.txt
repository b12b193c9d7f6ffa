nsa_add_library(NSADialect SOURCES IR/*.cpp Shape/*.cpp Utils/*.cpp)
nsa_add_library(NSATransforms SOURCES Analysis/*.cpp Transforms/*.cpp LINK NSADialect)
