add_subdirectory(NSA)
