# Headers, the CMake package and the .deb. AddNSA.cmake installs the targets.

include(CMakePackageConfigHelpers)

set(excluded PATTERN CMakeFiles EXCLUDE)
if(NOT NSA_DLPACK_INCLUDE_DIR)
  list(APPEND excluded REGEX "CAPI/Runtime\\.h$" EXCLUDE)
endif()
install(DIRECTORY include/Dialect ${NSA_BINARY_DIR}/include/Dialect
  DESTINATION include
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc ${excluded})
install(DIRECTORY docs/ DESTINATION share/doc/nsa-mlir OPTIONAL)

set(package_dir lib/cmake/NSA)
install(EXPORT NSATargets NAMESPACE NSA:: DESTINATION ${package_dir})
configure_package_config_file(cmake/NSAConfig.cmake.in cmake/NSAConfig.cmake
  INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(cmake/NSAConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES
  ${NSA_BINARY_DIR}/cmake/NSAConfig.cmake
  ${NSA_BINARY_DIR}/cmake/NSAConfigVersion.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME nsa-mlir)
  set(CPACK_PACKAGE_CONTACT "The nsa-mlir project")
  set(CPACK_PACKAGE_DESCRIPTION
    "Tools, libraries and headers for shape inference, CPU code and Ascend host code.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  # The programs load OpenMP by name, and run a C++ compiler for a chip, so
  # dpkg-shlibdeps would miss both. libomp-22-dev names the right runtime in
  # every Debian release.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
    libc6 libgcc-s1 libstdc++6 libllvm22 "libmlir-22 (>= 1:22.1)" libomp-22-dev
    "g++ | clang-22")
  # What find_package(NSA) and the headers need.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS
    libdlpack-dev libmlir-22-dev llvm-22-dev mlir-22-tools)
  include(CPack)
endif()
