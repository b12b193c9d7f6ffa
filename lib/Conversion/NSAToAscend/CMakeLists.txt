nsa_add_library(NSAToAscend
  SOURCES *.cpp Attention/*.cpp Tensors/*.cpp
  LINK NSAAscendDialect NSADialect NSAToLinalg NSATransforms)
