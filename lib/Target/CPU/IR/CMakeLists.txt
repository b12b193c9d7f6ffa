nsa_tablegen(CPUOps.td
  CPUDialect.h.inc "-gen-dialect-decls -dialect=nsa_cpu"
  CPUDialect.cpp.inc "-gen-dialect-defs -dialect=nsa_cpu"
  CPUAttributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=nsa_cpu"
  CPUAttributes.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=nsa_cpu"
  CPUOps.h.inc -gen-op-decls
  CPUOps.cpp.inc -gen-op-defs)
