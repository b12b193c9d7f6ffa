add_subdirectory(CPU)
add_subdirectory(Conversion)
add_subdirectory(IR)
add_subdirectory(Transforms)
