foreach(tool fail-each-call stand-in-rules)
  nsa_add_test_tool(${tool} SOURCES ${tool}.cpp LINK NSAAscendStandIn ${CMAKE_DL_LIBS})
endforeach()
