# Prelude.inc has a string literal for each part, without the part's banner.
set(literals)
foreach(part Base Scalars Stream Launch Copies BlockingEntry Cache QueueingEntry)
  file(READ Prelude/${part}.h text)
  string(REGEX REPLACE "^(//[^\n]*\n)+" "" text "${text}")
  string(APPEND literals "R\"prelude(${text})prelude\",\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Prelude/${part}.h)
endforeach()
file(CONFIGURE OUTPUT Prelude.inc CONTENT "@literals@" @ONLY)

nsa_add_library(NSAAscendToCpp
  SOURCES *.cpp
  LINK NSAAscendDialect NSADialect)
target_include_directories(NSAAscendToCpp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
