nsa_add_library(NSARuntime
  SOURCES *.cpp
  LINK NSACPU NSARegistration NSATransforms ${CMAKE_DL_LIBS})
set_source_files_properties(OpenMP.cpp PROPERTIES
  COMPILE_DEFINITIONS NSA_LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}")

# These work in LLVM's namespace, whose Type and Module clash with MLIR's.
set_source_files_properties(ElementType.cpp Optimizer.cpp Target.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
