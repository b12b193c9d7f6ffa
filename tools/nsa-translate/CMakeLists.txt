nsa_add_tool(nsa-translate
  SOURCES nsa-translate.cpp
  LINK NSAAscendToCpp NSARegistration NSASupport)
