# ASan and UBSan for every target of the project. It needs clang.

# Programs that the tests build against our libraries get these too. They all
# need the ASAN_OPTIONS of test/lit.cfg.py.
set(NSA_SANITIZER_FLAGS "-fsanitize=address,undefined -fno-sanitize-recover=all")

separate_arguments(flags UNIX_COMMAND "${NSA_SANITIZER_FLAGS}")
add_compile_options(${flags} -fsanitize=fuzzer-no-link -gline-tables-only)
add_link_options(${flags})
