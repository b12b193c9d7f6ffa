nsa_add_tool(nsa-opt SOURCES nsa-opt.cpp PassHelp.cpp LINK NSARegistration NSASupport)
