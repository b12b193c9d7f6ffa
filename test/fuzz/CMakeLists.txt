include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=fuzzer,address,undefined)
check_cxx_source_compiles([[
  extern "C" int LLVMFuzzerTestOneInput(const char *, unsigned long) { return 0; }
  ]] NSA_HAS_LIBFUZZER)
if(NOT NSA_HAS_LIBFUZZER)
  # Look again next time: the package may be there by then.
  unset(NSA_HAS_LIBFUZZER CACHE)
  message(STATUS "No fuzzers: they need clang and libclang-rt-22-dev")
  return()
endif()

add_compile_options(-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# The parsers of values are small, so every build has an instrumented copy.
set(sources InlineValue.cpp MemoryPool.cpp Npy.cpp Report.cpp Tensor.cpp)
list(TRANSFORM sources PREPEND ${NSA_SOURCE_DIR}/tools/nsa-run/)
add_library(NSAFuzzedValues STATIC EXCLUDE_FROM_ALL ${sources}
  ${NSA_SOURCE_DIR}/lib/Target/CPU/JIT/ElementType.cpp
  ${NSA_SOURCE_DIR}/lib/Target/CPU/JIT/MemoryPool.cpp)
nsa_configure_target(NSAFuzzedValues)
target_include_directories(NSAFuzzedValues PUBLIC ${NSA_SOURCE_DIR}/tools)
set_target_properties(NSAFuzzedValues PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

nsa_add_test_tool(nsa-npy-fuzzer SOURCES NpyFuzzer.cpp LINK NSAFuzzedValues)
nsa_add_test_tool(nsa-inline-value-fuzzer SOURCES InlineValueFuzzer.cpp LINK NSAFuzzedValues)
# The passes have coverage only in the sanitize preset.
nsa_add_test_tool(nsa-pass-options-fuzzer SOURCES PassOptionsFuzzer.cpp LINK NSARegistration)
nsa_add_test_tool(nsa-formula-fuzzer SOURCES FormulaFuzzer.cpp LINK NSARegistration)
