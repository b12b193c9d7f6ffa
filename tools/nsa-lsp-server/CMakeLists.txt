nsa_add_tool(nsa-lsp-server SOURCES nsa-lsp-server.cpp LINK NSARegistration NSASupport)
