nsa_tablegen(AscendBase.td
  AscendDialect.h.inc -gen-dialect-decls
  AscendDialect.cpp.inc -gen-dialect-defs
  AscendTypes.h.inc -gen-typedef-decls
  AscendTypes.cpp.inc -gen-typedef-defs
  AscendInterfaces.h.inc -gen-op-interface-decls
  AscendInterfaces.cpp.inc -gen-op-interface-defs)
nsa_tablegen(AscendOps.td
  AscendOps.h.inc -gen-op-decls
  AscendOps.cpp.inc -gen-op-defs)
