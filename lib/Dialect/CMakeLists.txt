add_subdirectory(Ascend)
add_subdirectory(NSA)
