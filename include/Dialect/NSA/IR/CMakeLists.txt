nsa_tablegen(NSABase.td
  NSADialect.h.inc "-gen-dialect-decls -dialect=nsa"
  NSADialect.cpp.inc "-gen-dialect-defs -dialect=nsa"
  NSAInterfaces.h.inc -gen-op-interface-decls
  NSAInterfaces.cpp.inc -gen-op-interface-defs)
nsa_tablegen(NSAAttributes.td
  NSAEnums.h.inc -gen-enum-decls
  NSAEnums.cpp.inc -gen-enum-defs
  NSAAttributes.h.inc -gen-attrdef-decls
  NSAAttributes.cpp.inc -gen-attrdef-defs)
nsa_tablegen(NSAOps.td
  NSAOps.h.inc -gen-op-decls
  NSAOps.cpp.inc -gen-op-defs)
