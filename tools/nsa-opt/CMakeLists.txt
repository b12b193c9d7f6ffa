nsa_add_tool(nsa-opt SOURCES nsa-opt.cpp LINK NSARegistration)
