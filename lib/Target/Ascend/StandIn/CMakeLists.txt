# The stand-in is laid out as a CANN toolkit, with one library for all calls.
set(toolkit lib/nsa/ascend-stand-in)

add_library(NSAAscendStandIn SHARED
  Chip.cpp
  DataTypes.cpp
  Descriptors.cpp
  Device.cpp
  Launch.cpp
  Matrix.cpp
  Memory.cpp
  Runtime.cpp
  View.cpp
  Attention/Compress.cpp
  Attention/CompressAttention.cpp
  Attention/CompressWithCache.cpp
  Attention/Decoding.cpp
  Attention/FlashAttention.cpp
  Attention/Operands.cpp
  Attention/SelectedAttention.cpp
  Attention/Softmax.cpp
  Operators/Activations.cpp
  Operators/Copies.cpp
  Operators/Elementwise.cpp
  Operators/Indexing.cpp
  Operators/Matmul.cpp
  Operators/Reductions.cpp)
target_compile_features(NSAAscendStandIn PRIVATE cxx_std_17)
# Tests run attention at real sizes on it, so every build type optimises it.
target_compile_options(NSAAscendStandIn PRIVATE -O2 -Wall -Wextra -Wno-unused-parameter
  $<$<BOOL:${NSA_WARNINGS_AS_ERRORS}>:-Werror>)
target_include_directories(NSAAscendStandIn PUBLIC include PRIVATE ${NSA_SOURCE_DIR}/lib)
set_target_properties(NSAAscendStandIn PROPERTIES
  UNITY_BUILD ${NSA_UNITY_BUILD}
  UNITY_BUILD_BATCH_SIZE 10
  OUTPUT_NAME ascendcl
  LIBRARY_OUTPUT_DIRECTORY ${NSA_BINARY_DIR}/${toolkit}/lib64)
# As in CANN, its header of aclnnInplaceFillDiagonal would hide that of aclnnAdd.
set_source_files_properties(Operators/Copies.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(nsa-tools NSAAscendStandIn)
# clang-tidy looks for the settings of a unity batch beside that batch.
configure_file(.clang-tidy .clang-tidy COPYONLY)

file(GLOB_RECURSE headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  CONFIGURE_DEPENDS include/*.h)
foreach(header IN LISTS headers)
  configure_file(${header} ${NSA_BINARY_DIR}/${toolkit}/${header} COPYONLY)
endforeach()

if(NSA_INSTALL)
  install(TARGETS NSAAscendStandIn DESTINATION ${toolkit}/lib64)
  install(DIRECTORY include DESTINATION ${toolkit})
endif()
