nsa_add_library(NSACPU
  SOURCES *.cpp Attention/*.cpp Buffers/*.cpp IR/*.cpp Kernels/*.cpp LLVM/*.cpp
          Loops/*.cpp Matrices/*.cpp Tensors/*.cpp Vectors/*.cpp
  LINK NSASupport NSAToLinalg NSATransforms)
