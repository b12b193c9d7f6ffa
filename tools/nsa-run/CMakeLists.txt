nsa_add_tool(nsa-run SOURCES nsa-run.cpp LINK NSARunner)
