# Prelude.inc is Prelude.h, without its banner, as a string literal.
file(READ Prelude.h prelude)
string(FIND "${prelude}" "#include" start)
string(SUBSTRING "${prelude}" ${start} -1 prelude)
file(CONFIGURE OUTPUT Prelude.inc CONTENT "R\"prelude(@prelude@)prelude\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Prelude.h)

nsa_add_library(NSAAscendToCpp
  SOURCES *.cpp
  LINK NSAAscendDialect NSADialect)
target_include_directories(NSAAscendToCpp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
