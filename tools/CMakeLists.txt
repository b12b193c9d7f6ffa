add_subdirectory(nsa-opt)
